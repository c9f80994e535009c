// There is no layout, so scrolling is acted out: all that the page watches comes into view, and its scroll
// listeners are told that the end has been reached.

const FAR_DOWN = 1e9;
const VIEW = { x: 0, y: 0, top: 0, left: 0, right: 100, bottom: 100, width: 100, height: 100 };

const scrollers = new Set();
const watchers = new Set();
let scrolls = 0;

const listen = EventTarget.prototype.addEventListener;
EventTarget.prototype.addEventListener = function (type, listener, options) {
  if (type === "scroll") scrollers.add(this ?? window);
  return listen.call(this ?? window, type, listener, options);
};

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
    if (!this.#untold.size) schedule(() => this.#tell([...this.#untold], true), FRAME);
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
        rootBounds: { ...VIEW, right: innerWidth, width: innerWidth, bottom: innerHeight, height: innerHeight },
      }));
    if (entries.length) this.#callback(entries, this);
  }
};
const scrollWatcher = IntersectionObserver.scroll;
delete IntersectionObserver.scroll;

function pretend(object, name, get) {
  Object.defineProperty(object, name, { get, set() {}, configurable: true });
}

// Says whether anything was listening.
function scrollToEnd() {
  const hasHandler = window.onscroll || document.onscroll;
  const listeners = new Set([...scrollers].map((target) => (target === window ? document : target)));
  if (hasHandler) listeners.add(document);
  if (listeners.size && !scrolls) {
    const position = () => FAR_DOWN + scrolls * innerHeight;
    for (const name of ["scrollY", "pageYOffset"]) pretend(window, name, position);
    pretend(Element.prototype, "scrollTop", position);
    pretend(Element.prototype, "scrollHeight", () => position() + innerHeight);
    Element.prototype.getBoundingClientRect = () => ({ ...VIEW });
  }
  scrolls++;
  for (const target of listeners) {
    schedule(() => target.dispatchEvent(new Event("scroll", { bubbles: target === document })), 0);
  }
  return [...watchers].filter(scrollWatcher).length + listeners.size > 0;
}
