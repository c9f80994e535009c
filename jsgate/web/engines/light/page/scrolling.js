// There is no layout, so scrolling is acted out: all that the page watches comes into view, and its scroll
// listeners are told that the end has been reached.

const MOST_SCROLLS = 50;
const FEWEST_TAKEN = 4; // A carousel or a notice changes fewer pieces of text than this.
const FAR_DOWN = 1e9;
const VIEW = { x: 0, y: 0, top: 0, left: 0, right: 100, bottom: 100, width: 100, height: 100 };
const wholeView = () => new DOMRect(0, 0, innerWidth, innerHeight);

const scrollers = new Set();
const watchers = new Set();
let [htmlAtScroll, addressAtScroll, finalHtml] = [null, null, null];
let [scrolls, fruitfulScrolls, contentAtScroll] = [0, 0, 0];

// A listener in the capture phase is a framework's, for the events of other elements.
watchListeners((target, type, _, options) => {
  if (type !== "scroll") return;
  if (!(target instanceof Element)) scrollers.add(document);
  else if (!(options === true || options?.capture)) scrollers.add(target);
});

const handler = Object.getOwnPropertyDescriptor(HTMLElement.prototype, "onscroll");
watchCalls(handler, "set", (element) => scrollers.add(element));
Object.defineProperty(HTMLElement.prototype, "onscroll", handler);

// An endless list would be scrolled for ever, so the scrolls that follow new content are counted.
function mayScroll() {
  measure();
  if (mostContent > contentAtScroll && ++fruitfulScrolls > MOST_SCROLLS) partial ??= "scroll_limit";
  contentAtScroll = mostContent;
  return fruitfulScrolls <= MOST_SCROLLS;
}

// Frameworks watch every link in order to download its page ahead, which gives this page nothing.
const isPlainLink = (element) =>
  element.localName === "a" &&
  !element.querySelector(":empty:not(img,svg,svg *,br)") &&
  /\S/.test(element.textContent) &&
  !/more|next|load|older/i.test(`${element.rel} ${element.className} ${element.id}`);

window.IntersectionObserver = class IntersectionObserver {
  #callback;
  #targets = new Set();
  #untold = new Set();
  #tellings = new WeakMap();

  constructor(callback, { root = null, rootMargin = "0px", threshold = 0 } = {}) {
    this.#callback = callback;
    Object.assign(this, { root, rootMargin, thresholds: [threshold].flat() });
  }

  observe(target) {
    if (!(target instanceof Element)) throw new TypeError("IntersectionObserver can only observe an element");
    if (this.#targets.has(target) || isPlainLink(target)) return;
    this.#targets.add(target);
    watchers.add(this);
    if (!this.#untold.size) schedule(() => this.#tell([...this.#untold], true), FRAME, "view");
    this.#untold.add(target);
  }

  unobserve(target) {
    this.#targets.delete(target);
  }

  disconnect() {
    this.#targets.clear();
    watchers.delete(this);
  }

  takeRecords() {
    return [];
  }

  // The mark at the end of a list leaves the view when items are added, and comes back with the next scroll.
  static scroll(watcher) {
    const marks = [...watcher.#targets].filter((target) => target.textContent.trim().length < 100);
    if (marks.length > 5) return false;
    schedule(() => watcher.#tell(marks, false), 0);
    schedule(() => watcher.#tell(marks, true), FRAME);
    return marks.length > 0;
  }

  #tell(targets, isIntersecting) {
    this.#untold.clear();
    const entries = targets
      .filter((target) => this.#targets.has(target) && target.isConnected)
      .map((target) => ({
        target,
        isIntersecting,
        isVisible: isIntersecting,
        intersectionRatio: Number(isIntersecting),
        time: performance.now(),
        boundingClientRect: VIEW,
        intersectionRect: VIEW,
        rootBounds: wholeView(),
      }));
    if (entries.length && mayScroll()) this.#callback(entries, this);
  }
};
const scrollWatcher = IntersectionObserver.scroll;
delete IntersectionObserver.scroll;

// The engine gives every element a size of 5 pixels, in which a chart or a list would draw nothing.
window.ResizeObserver = class ResizeObserver {
  #callback;
  #targets = new Set();

  constructor(callback) {
    this.#callback = callback;
  }

  observe(target) {
    if (this.#targets.has(target)) return;
    this.#targets.add(target);
    const size = [{ inlineSize: innerWidth, blockSize: innerHeight }];
    const entry = { target, contentRect: wholeView(), contentBoxSize: size, borderBoxSize: size };
    schedule(() => this.#targets.has(target) && this.#callback([entry], this), FRAME, "frame");
  }

  unobserve(target) {
    this.#targets.delete(target);
  }

  disconnect() {
    this.#targets.clear();
  }
};

function pretendToBeAtTheEnd() {
  const position = () => FAR_DOWN + scrolls * innerHeight;
  for (const name of ["scrollY", "pageYOffset"]) pretend(window, name, position);
  pretend(Element.prototype, "scrollTop", position);
  pretend(Element.prototype, "clientHeight", () => innerHeight);
  pretend(Element.prototype, "scrollHeight", () => position() + innerHeight);
  Element.prototype.getBoundingClientRect = () => ({ ...VIEW });
}

// A list that draws only the rows in view has a spacer as tall as all of them would be.
const isSpacer = ({ style }) =>
  ["height", "minHeight", "paddingBottom"].some((name) => parseFloat(style[name]) > innerHeight);
const isVirtualList = (scroller) =>
  scroller instanceof Element && [...scroller.querySelectorAll("[style*=px]")].some(isSpacer);

// Says whether anything was listening.
function scrollToEnd() {
  if (window.onscroll || document.onscroll) scrollers.add(document);
  for (const element of document.querySelectorAll("[onscroll]")) scrollers.add(element);
  if ([...scrollers].some(isVirtualList)) partial ??= "scroll";
  if (partial || !mayScroll()) return false;
  if (![...watchers].filter(scrollWatcher).length && !scrollers.size) return false;
  htmlAtScroll = serialise();
  addressAtScroll ??= location.href; // A feed may rewrite the address as it goes.
  if (scrollers.size && !scrolls++) pretendToBeAtTheEnd();
  for (const target of scrollers) {
    schedule(() => target.dispatchEvent(new Event("scroll", { bubbles: target === document })), 0);
  }
  return true;
}

// A scroll that takes items away has met a virtual list, all of which only a real layout shows. The page is
// then read as it was before, and so it is whenever a scroll has cost it some text and given it none.
function judgeScroll() {
  if (htmlAtScroll === null) return;
  const textsOf = (html) => new Set(html.split(/<[^>]*>/).map((text) => text.trim()));
  const [before, after] = [textsOf(htmlAtScroll), textsOf(serialise())];
  const lost = [...before].filter((text) => !after.has(text));
  if (lost.filter((text) => /\p{L}{2}/u.test(text)).length >= FEWEST_TAKEN) partial = "scroll";
  const onlyLost = lost.length > 0 && [...after].every((text) => before.has(text));
  if (partial === "scroll" || (onlyLost && scrolls)) finalHtml = htmlAtScroll;
}
