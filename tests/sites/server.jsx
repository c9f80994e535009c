// Prints, as JSON, the markup that the server sends for each page, and the data of the late one.
import { renderToString } from "react-dom/server";
import { createSSRApp } from "vue";
import { renderToString as renderVue } from "vue/server-renderer";

import { pages } from "./apps.jsx";
import { story } from "./story.js";

async function main() {
  const markup = {};
  for (const [name, { react, vue, server }] of Object.entries(pages)) {
    markup[name] = !server ? "" : vue ? await renderVue(createSSRApp(vue)) : renderToString(react);
  }
  console.log(JSON.stringify({ markup, story }));
}

main();
