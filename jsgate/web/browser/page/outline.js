// Remembers what a virtual list takes out of the DOM while the page is scrolled.
//
// The outline is a tree of the page's blocks of text, each with its place on the page. When the page has
// changed, a new outline is compared with the last. A block that is gone, with nothing in its place, is
// carried over as removed, and reading.js writes it back. Places decide this, because lists reuse, rebuild
// and reorder their nodes in every way.

const SMALLEST_CONTAINER = 100; // Pixels of height. A lower block is not looked into.
const PARKED_ABOVE = -5000; // Some lists move their spare rows far off the page.
const LONG_TEXT = 40;

let outline = null;
let tallestWindow = 0; // The most that a virtual list has drawn at once, in pixels.
let elementsWent = false; // Since the outline was made.
let textInRoots = new Map();
const blockOf = new WeakMap();
const stale = new Set(); // Nodes in which something has changed since the outline was made.
const panes = new Set();
const childrenOf = Object.getOwnPropertyDescriptor(Element.prototype, "children").get; // A form may hide it.

function markStale(changedNode) {
  for (let node = changedNode; node && !stale.has(node); node = parentOf(node)) stale.add(node);
}

function noteChange({ target, removedNodes }) {
  markStale(target instanceof ShadowRoot ? target.host : target);
  elementsWent ||= [...removedNodes].some((node) => node instanceof Element && node.textContent);
}

function textOf(element) {
  const text = element.textContent + (textInRoots.get(element) ?? "");
  if (/\S/.test(text)) return text;
  return [element, ...element.querySelectorAll("a")].map((link) => link.getAttribute("href") ?? "").join("");
}

// `scrolled` turns a position on the screen into one that does not change with scrolling.
function measure(element, scrolled) {
  const known = !stale.has(element) && blockOf.get(element);
  const text = textOf(element);
  if (!text) return null;
  const { top, left, right, height } = element.getBoundingClientRect();
  const at = top + scrolled;
  if (at + height < PARKED_ABOVE) return null;
  if (known && known.text === text && known.at === at && known.height === height && !known.removed) return known;

  const style = getComputedStyle(element);
  const floats = style.position === "fixed" || style.position === "sticky";
  const inRoot = element.parentNode instanceof ShadowRoot;
  const block = { element, text, at, height, left, right, floats, inRoot, blocks: [] };
  const mayHoldBlocks = height ? height >= SMALLEST_CONTAINER : style.display !== "none";
  if (mayHoldBlocks && !element.matches("p,pre,svg")) {
    const isPane = /auto|scroll/.test(style.overflowY) && element !== document.scrollingElement;
    if (isPane) panes.add(element);
    block.scrolled = (floats ? -top : scrolled) + (isPane ? element.scrollTop : 0);
    const children = [...(rootOf(element)?.children ?? []), ...childrenOf.call(element)];
    block.blocks = children.map((child) => measure(child, block.scrolled)).filter(Boolean);
  }
  if (!height && !block.blocks.length) return null;
  blockOf.set(element, block);
  return sumUp(block);
}

// Works out what follows from a block's own blocks: its bounds, its amount of text and what it has lost.
function sumUp(block) {
  const { element, blocks } = block;
  block.top = block.height ? block.at : Infinity;
  block.bottom = block.height ? block.at + block.height : -Infinity;
  block.amount = blocks.length ? 0 : block.text.length;
  for (let node = blocks.length && element.firstChild; node; node = node.nextSibling) {
    if (node.nodeType === Node.TEXT_NODE) block.amount += node.length;
  }
  for (const inner of blocks) {
    block.amount += inner.amount;
    if (block.floats || inner.floats || panes.has(element)) continue;
    block.top = Math.min(block.top, inner.top);
    block.bottom = Math.max(block.bottom, inner.bottom);
    if (block.left === block.right) [block.left, block.right] = [inner.left, inner.right];
  }
  // A single short text that went is a notice, and many equal ones are placeholders.
  const gone = blocks.filter(isGone);
  block.isList = gone.some((each) => each.text !== gone[0].text || each.amount >= SHORT_TEXT || each.holdsList);
  block.holdsList = block.isList || blocks.some((inner) => inner.holdsList);
  return block;
}

// A removed block may only be hidden, and then the DOM still has it.
const isIntact = (block) => textOf(block.element) === block.text;
const isGone = (block) => block.removed && (block.gone ||= !block.element.isConnected || !isIntact(block));

function byUniqueText(blocks) {
  const found = new Map();
  for (const block of blocks) found.set(block.text, found.has(block.text) ? null : block);
  return found;
}

// Pairs each earlier block with the present one that is the same thing, wherever it has moved to.
function pairSame(earlier, present) {
  const byElement = new Map(present.map((block) => [block.element, block]));
  const presentByText = byUniqueText(present);
  const earlierByText = byUniqueText(earlier.filter((block) => !block.removed));
  const pairs = new Map();
  for (const old of earlier) {
    const inSameElement = !old.gone && byElement.get(old.element);
    const withSameText = earlierByText.get(old.text) === old && presentByText.get(old.text);
    if (inSameElement && (inSameElement.text === old.text || old.floats)) pairs.set(old, inSameElement);
    // A short text that turns up far below is more likely another row that says the same.
    else if (withSameText && (old.text.length >= LONG_TEXT || withSameText.at - old.at < innerHeight / 4)) {
      pairs.set(old, withSameText);
    }
  }
  return pairs;
}

function overlap(one, other) {
  const shared = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
  const enough = Math.min(20, (one.bottom - one.top) / 2, (other.bottom - other.top) / 2);
  return shared > enough && Math.min(one.right, other.right) - Math.max(one.left, other.left) > 2;
}

function moveBy(block, distance) {
  for (const edge of ["at", "top", "bottom"]) block[edge] += distance;
  if (!block.floats) for (const inner of block.blocks) moveBy(inner, distance);
}

// Adds to `parent` those of the `earlier` blocks that it has lost, and does the same further down.
function carryOver(earlier, parent) {
  const present = parent.blocks;
  const successors = pairSame(earlier, present);
  const paired = new Set(successors.values());
  const changedOnes = present.filter((block) => !paired.has(block) && !block.floats);
  const lowestTop = present.reduce((lowest, block) => Math.max(lowest, block.top), -Infinity);
  const removed = new Set();
  let rise = 0; // A feed that drops its first items moves the rest up, and the dropped ones go with them.
  for (const old of earlier.toReversed()) {
    if (old.floats) continue;
    if (successors.has(old)) {
      rise = Math.min(0, successors.get(old).at - old.at);
      continue;
    }
    if (rise) moveBy(old, rise);
    const inItsPlace = changedOnes.filter((block) => overlap(old, block));
    const onScreen = old.top - parent.scrolled;
    const wasLastInView = !old.removed && old.top > lowestTop && onScreen >= 0 && onScreen < innerHeight;
    if (inItsPlace.length) {
      successors.set(old, inItsPlace.find((block) => block.element === old.element) ?? inItsPlace[0]);
    } else if (!wasLastInView) removed.add(old);
  }

  for (const [block, olds] of Map.groupBy(earlier, (old) => successors.get(old))) {
    const inner = block && !olds.includes(block) ? olds.flatMap((old) => old.blocks) : [];
    if (inner.length && block.scrolled !== undefined) carryOver(inner, block);
  }
  if (removed.size) parent.blocks = inPageOrder(earlier, removed, successors, present);
  sumUp(parent);
  if (parent.isList) {
    const rows = present.filter((block) => !block.floats);
    const drawn = Math.max(...rows.map((row) => row.bottom)) - Math.min(...rows.map((row) => row.top));
    tallestWindow = Math.max(tallestWindow, drawn);
  }
}

// By place, except that a removed block never goes before one that it used to follow.
function inPageOrder(earlier, removed, successors, present) {
  const places = new Map(present.map((block) => [block, block.top]));
  const firstRow = present.findIndex((block) => !block.floats);
  present.forEach((block, index) => block.floats && places.set(block, index < firstRow ? -1e9 : 1e9));
  let previous = -Infinity;
  for (const old of earlier) {
    if (removed.has(old)) {
      if (!old.removed && !old.copied && isIntact(old)) copy(old);
      old.removed = true;
      places.set(old, (previous = old.top < previous ? previous + 0.001 : old.top));
    } else if (successors.get(old)?.text === old.text && !old.floats) previous = successors.get(old).top;
  }
  return [...places.keys()].sort((one, other) => places.get(one) - places.get(other) || one.left - other.left);
}

// Saves the markup of a block and of those in it, before the page can reuse their elements.
function copy(block) {
  if (block.copied || block.removed) return;
  block.copied = true;
  block.tags = [startTag(block.element), endTag(block.element)];
  if (!block.blocks.length || block.text.length < 25 * SHORT_TEXT) block.html = markupOf(block.element);
  block.blocks.forEach(copy);
}

function savedMarkup(block) {
  if (!block.copied) return "";
  return (!block.holdsList && block.html) || block.tags.join(block.blocks.map(savedMarkup).join(""));
}

// Brings the outline up to date. With `copying`, nothing that it holds can be lost afterwards.
function updateOutline(copying) {
  if (outline?.element !== document.body || stale.has(document.body)) {
    textInRoots = new Map();
    for (const root of shadowRoots(document)) {
      for (let node = root.host; node; node = parentOf(node)) {
        textInRoots.set(node, (textInRoots.get(node) ?? "") + root.textContent);
      }
    }
    const earlier = outline;
    outline = document.body && measure(document.body, scrollY);
    stale.clear();
    elementsWent = false;
    if (earlier && outline && outline !== earlier) carryOver(earlier.blocks, outline);
  }
  if (outline && copying) copy(outline);
}

// For content that is about to be replaced on purpose, as a tab's panel is.
function forget(element) {
  const block = blockOf.get(element);
  markStale(element);
  if (block) Object.assign(block, { blocks: [], floats: true, text: "" });
}

// Adds to a plan of reading.js the lists that have lost blocks.
function planLists(plan, block = outline) {
  if (!block?.holdsList) return;
  if (block.isList) plan.set(block.element, { blocks: block.blocks });
  for (const inner of block.blocks) if (!inner.removed) planLists(plan, inner);
}
