// Writes the DOM as HTML, with what the other parts have kept. The page's own DOM is never changed for it.

const SHORT_LINE = 60;
const SMALLEST_FRAME = 50;

const escaped = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const endTag = (element) => `</${element.localName}>`;
function startTag(element, changes = {}) {
  const attributes = { ...Object.fromEntries([...element.attributes].map((a) => [a.name, a.value])), ...changes };
  const written = Object.entries(attributes).map(([name, value]) => {
    return ` ${name}="${escaped(value).replace(/"/g, "&quot;")}"`;
  });
  return `<${element.localName}${written.join("")}>`;
}

// A plan maps an element to its edit: markup to write `before`, `after` or `instead` of it, or the `blocks`
// of its outline to write as its children. Every element above an edited one has an entry too.
function makePlan() {
  const plan = new Map();
  planLists(plan);
  expander?.planPanels(plan);
  for (const [frame, instead] of filledFrames) plan.set(frame, { ...plan.get(frame), instead });
  for (const element of plan.keys()) {
    const parent = parentOf(element);
    if (parent && !plan.has(parent)) plan.set(parent, {});
  }
  return plan;
}

function markupOf(node, plan) {
  if (node.nodeType === Node.TEXT_NODE) return escaped(node.data);
  if (node.nodeType === Node.COMMENT_NODE) return `<!--${node.data}-->`;
  if (node.nodeType !== Node.ELEMENT_NODE) return "";
  const root = rootOf(node);
  const edit = plan?.get(node);
  if (!edit) {
    const roots = [...(root ? [root, ...shadowRoots(root)] : []), ...shadowRoots(node)];
    return roots.length ? startTag(node) + node.getHTML({ shadowRoots: roots }) + endTag(node) : node.outerHTML;
  }
  const inside = (parent) => {
    const blocks = edit.blocks?.filter((block) => block.inRoot === (parent === root));
    return childrenMarkup(parent, blocks ?? [], plan);
  };
  const shadow = root ? `<template shadowrootmode="${root.mode}">${inside(root)}</template>` : "";
  const own = edit.instead ?? startTag(node) + shadow + inside(node) + endTag(node);
  return (edit.before ?? "") + own + (edit.after ?? "");
}

// All of a list's blocks go where the first of those that are still there stands.
function childrenMarkup(parent, blocks, plan) {
  const isThere = (block) => !isGone(block) && block.element.parentNode === parent;
  const there = new Set(blocks.filter(isThere).map((block) => block.element));
  const rows = blocks.map((block) => (isThere(block) ? markupOf(block.element, plan) : savedMarkup(block)));
  const children = [...parent.childNodes];
  const parts = children.map((child) => (there.has(child) ? "" : markupOf(child, plan)));
  parts.splice(Math.max(0, children.findIndex((child) => there.has(child))), 0, rows.join(""));
  return parts.join("");
}

function documentMarkup() {
  const write = (plan) => `<!DOCTYPE html>${markupOf(document.documentElement, plan)}`;
  if (!document.documentElement) return "";
  try {
    if (stepwise) updateOutline(false);
    return write(makePlan());
  } catch {
    // A page can break the DOM's own methods and properties.
    return write();
  }
}

// Frames are found here, and read through DevTools, since one may belong to another origin of the site.
const filledFrames = new Map();
let shownFrames = [];

function countFrames() {
  shownFrames = everywhere("iframe,frame").filter((frame) => {
    const runsScripts = !frame.hasAttribute("sandbox") || frame.sandbox.contains("allow-scripts");
    return runsScripts && Math.min(frame.offsetWidth, frame.offsetHeight) >= SMALLEST_FRAME;
  });
  for (const frame of shownFrames) if (frame.loading === "lazy") frame.loading = "eager";
  return shownFrames.length;
}

// What `fillFrame` takes, from inside the frame. Null for an error page, a blank one or a file.
function readFrame(limit) {
  const status = performance.getEntriesByType("navigation")[0]?.responseStatus;
  const isBlank = !shownText() && !filledFrames.size && !shadowRoots(document).length;
  if (status >= 400 || !/html/.test(document.contentType) || isBlank) return null;
  const address = addressBefore ?? location.href;
  const src = address.startsWith("http") ? { src: address } : {};
  return { ...src, srcdoc: documentMarkup().slice(0, limit).toWellFormed() };
}

function fillFrame(index, attributes) {
  const frame = shownFrames[index];
  filledFrames.set(frame, startTag(frame, attributes) + (frame.localName === "iframe" ? endTag(frame) : ""));
}

// Whether the main content has an empty element of the kind that script fills.
function hasEmptyContainer() {
  return [...document.querySelectorAll("body :is(div[id],div[class],section,article,main,ul,ol,tbody)")].some(
    (element) =>
      !element.firstElementChild &&
      !element.textContent.trim() &&
      !rootOf(element) &&
      !element.closest(`${FURNITURE},[aria-live],[role=status],[role=alert],[aria-hidden=true]`) &&
      element.checkVisibility(),
  );
}

// The fields of snapshot.py's `Snapshot`. Those that only a page past its deadline needs are found if `late`.
function read(limit, late = false) {
  expander?.lowerGuards();
  if (expander?.earlierReading()) return { ...expander.earlierReading(), cut_short: false };
  const text = shownText();
  let own_length = text.length;
  for (const part of document.querySelectorAll(FURNITURE)) {
    const counts = !part.parentElement?.closest(FURNITURE) && part.checkVisibility();
    if (counts) own_length -= part.innerText?.length ?? 0;
  }
  for (const child of shadowRoots(document).flatMap((root) => [...root.childNodes])) {
    if (child.checkVisibility?.() ?? true) own_length += child.textContent.length;
  }
  const couldBeNotice = (line) =>
    line && line.length <= SHORT_LINE && (own_length < SHORT_TEXT || /(\.\.|…)$/.test(line));
  const quoted = [...document.querySelectorAll("pre,blockquote")].map((block) => block.textContent).join();
  const lines = document.scripts.length ? linesOf(text).filter(couldBeNotice).slice(0, 500) : [];
  const short_lines = lines.filter((line) => !quoted.includes(line)).map((line) => line.toWellFormed());
  noteNewLines();
  return {
    html: documentMarkup().slice(0, limit).toWellFormed(),
    own_length,
    short_lines,
    newest_lines: short_lines.filter((line) => newestLines?.includes(line) ?? true),
    address: addressBefore,
    cut_short: isCutShort(),
    has_spinner: late && spinnerShowing((element) => element.checkVisibility() && !element.closest(FURNITURE)),
    has_empty_container: late && hasEmptyContainer(),
  };
}

const calls = { idle, outlast, explore, read, isCutShort, countFrames, readFrame, fillFrame };
const frameAt = (index) => shownFrames[index];
// A frame keeps its window when its first, blank document gives way to one of the same origin.
const watchAgain = () => observe(document);
Object.defineProperty(window, "__jsgate", { value: Object.freeze({ ...calls, frameAt, watchAgain }) });
