// One component for each page. server.jsx renders them on the server, client.jsx in the browser.
import { useEffect, useState } from "react";
import { h, onMounted, ref } from "vue";

import { apples, consent, russianStory, story } from "./story.js";

const Story = ({ lines = story }) => lines.map((line) => <p key={line}>{line}</p>);

function useMounted() {
  const [mounted, setMounted] = useState(false);
  useEffect(() => setMounted(true), []);
  return mounted;
}

function Article({ lines, children }) {
  return (
    <main data-mounted={useMounted()}>
      <Story lines={lines} />
      {children}
    </main>
  );
}

function LateData() {
  const [lines, setLines] = useState(story.slice(0, 2));
  useEffect(() => {
    setTimeout(async () => setLines(await (await fetch("/story.json")).json()), 1500);
  }, []);
  return <Article lines={lines} />;
}

function CookieBanner() {
  const banner = (
    <div className="cookie-banner" role="dialog">
      <p>{consent}</p>
      <button>Accept all</button>
    </div>
  );
  return <Article>{useMounted() && banner}</Article>;
}

function Crash() {
  return <Article lines={window.settings.lines} />;
}

const paragraphs = (lines) => lines.map((line) => h("p", line));

const vueArticle = (content) => ({
  setup() {
    const mounted = ref(false);
    onMounted(() => (mounted.value = true));
    return () => h("main", { "data-mounted": mounted.value }, content(mounted.value));
  },
});

export const VueStory = vueArticle(() => paragraphs(story));

const AddedLinks = vueArticle((mounted) => [
  ...paragraphs(story),
  h("ul", (mounted ? apples : []).map((name) => h("li", h("a", { href: `/apples/${name}` }, name)))),
]);

const Unhidden = vueArticle((mounted) => [h("section", { hidden: !mounted }, paragraphs(story))]);

export const pages = {
  "react-client": { react: <Article /> },
  "react-hydrated": { react: <Article />, server: true },
  "late-data": { react: <LateData />, server: true },
  "cookie-banner": { react: <CookieBanner />, server: true },
  "legacy-charset": { react: <Article lines={russianStory} />, server: true },
  crash: { react: <Crash /> },
  "vue-client": { vue: VueStory },
  "vue-hydrated": { vue: VueStory, server: true },
  "added-links": { vue: AddedLinks, server: true },
  unhidden: { vue: Unhidden, server: true },
  "shadow-dom": { vue: { render: () => h("orchard-story") } },
};
