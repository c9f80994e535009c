// Reads the DOM, and what snapshot.py needs to tell a loading screen from a page.

const FURNITURE = "header,nav,footer,aside,[role=banner],[role=navigation],[role=contentinfo]";
const SHORT_TEXT = 200;
const SHORT_LINE = 60;
const MOST_ERRORS = 100;

const errors = [];
const noteError = (error) => errors.length < MOST_ERRORS && errors.push(String(error).slice(0, 300));
listen.call(window, "error", (event) => noteError(event.error?.message ?? event.message));
listen.call(window, "unhandledrejection", (event) => noteError(event.reason?.message ?? event.reason));

// The engine calls every request for data an XHR, but a 404 means less to `fetch`, with which routes are probed.
const xhrUrls = new Set();
watchCalls(XMLHttpRequest.prototype, "open", (_, __, url) => {
  if (xhrUrls.size < 1000 && URL.canParse(url, document.baseURI)) {
    xhrUrls.add(new URL(url, document.baseURI).href.split(/[?#]/)[0].slice(0, 2000));
  }
});

// Nothing leads from an element to its closed root, so each root is noted as it is made.
const madeRoots = [];
const attachShadow = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  madeRoots.push(root);
  observe(root);
  return root;
};

const shownText = () => document.body?.innerText.trim() ?? "";

function openRoots(parent, found) {
  for (const { shadowRoot } of parent.querySelectorAll("*")) {
    if (shadowRoot) openRoots(shadowRoot, found.add(shadowRoot));
  }
  return found;
}

// A frame that the page's own script has written has no address to be read from, so it goes into `srcdoc`.
function inlineFrames() {
  for (const frame of document.querySelectorAll("iframe")) {
    const isWritten = !/^(?!about:|javascript:)\S/i.test(frame.getAttribute("src") ?? "");
    const inner = isWritten && frame.contentDocument;
    if (inner?.body?.innerText.trim()) frame.setAttribute("srcdoc", inner.documentElement.outerHTML);
  }
}

function serialise() {
  const root = document.documentElement;
  if (!root) return "";
  inlineFrames();
  const start = root.cloneNode(false).outerHTML.replace(/<\/[^<]*$/, "");
  return `<!DOCTYPE html>${start}${root.getHTML({ shadowRoots: [...openRoots(document, new Set(madeRoots))] })}</html>`;
}

function readPage(html, limit) {
  const text = shownText();
  let own_length = text.length;
  for (const part of document.querySelectorAll(FURNITURE)) {
    if (!part.parentElement?.closest(FURNITURE)) own_length -= part.innerText?.length ?? 0;
  }
  for (const root of madeRoots) own_length += root.textContent.length;
  const couldBeNotice = (line) =>
    line && line.length <= SHORT_LINE && (own_length < SHORT_TEXT || /(\.\.|…)$/.test(line));
  const lines = document.scripts.length ? text.split("\n").map((line) => line.trim()).filter(couldBeNotice) : [];
  const quoted = lines.length && [...document.querySelectorAll("pre,blockquote")].map((block) => block.textContent).join();
  const short_lines = lines.slice(0, 500).filter((line) => !quoted.includes(line));
  return { html: html.slice(0, limit), url: addressAtScroll ?? location.href, own_length, short_lines, errors, xhr_urls: [...xhrUrls] };
}
