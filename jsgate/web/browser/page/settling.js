// Follows the page's timers and DOM, to tell when it has nothing more to add by itself.

const TICK = 30;
const SLOW_TICK = 150;
const LONGEST_TIMER = 2000;
const EXTRA_FOR_SPLASH = 3000;
const SPLASH_NAME = /(^|[^a-z])(splash|preloader|loader|loading|spinner|skeleton)([^a-z]|$)/i;
const SPLASH_CANDIDATES = ["splash", "load", "spinner", "skeleton"]
  .map((word) => `[id*=${word} i],[class*=${word} i]`)
  .join();
const FURNITURE = "header,nav,footer,aside,[role=banner],[role=navigation],[role=contentinfo]";
const SHORT_TEXT = 200;

// A page may give these names to things of its own.
const { Element, Map, Node, Promise, Set, ShadowRoot, getComputedStyle } = window;
const now = performance.now.bind(performance);
const later = setTimeout.bind(window);
const sleep = (ms) => new Promise((wake) => later(wake, ms));

// Clocks, carousels and heartbeats never end. So timers and changes are awaited only up to a time called the
// horizon, which moves later whenever the page gains content or gets a new response.
let horizon = LONGEST_TIMER;
const extend = (ms = LONGEST_TIMER) => (horizon = Math.max(horizon, now() + ms));

const timers = new Map();
for (const kind of ["Timeout", "Interval"]) {
  const [set, clear] = [window[`set${kind}`], window[`clear${kind}`]];
  window[`set${kind}`] = (handler, delay, ...rest) => {
    const id = set(handler, delay, ...rest);
    if (delay > LONGEST_TIMER) return id;
    timers.set(id, { start: now(), period: kind === "Interval" ? Math.max(delay | 0, 1) : Infinity });
    if (kind === "Timeout") later(() => timers.delete(id), delay);
    return id;
  };
  window[`clear${kind}`] = (id) => {
    timers.delete(id);
    clear(id);
  };
}
const timerPending = () =>
  [...timers.values()].some(({ start, period }) => now() - ((now() - start) % period) < horizon);

// These deliver data without a request that ends, so each gets the time of a timer.
for (const name of ["WebSocket", "EventSource", "Worker"]) {
  window[name] = new Proxy(window[name], {
    construct(...args) {
      setTimeout(() => {}, LONGEST_TIMER);
      return Reflect.construct(...args);
    },
  });
}

// The request for its script is never reported as finished.
delete window.SharedWorker;

// A response whose whole body the page waits for is no stream, however slowly it comes.
const awaitedBodies = new Set();
for (const name of ["json", "text", "arrayBuffer"]) {
  Response.prototype[name] = new Proxy(Response.prototype[name], {
    apply(readBody, response) {
      awaitedBodies.add(response);
      return Reflect.apply(readBody, response, []).finally(() => awaitedBodies.delete(response));
    },
  });
}

const answers = new Map();
new PerformanceObserver((list) => {
  for (const { name } of list.getEntries()) {
    const path = name.split("?")[0];
    answers.set(path, (answers.get(path) ?? 0) + 1);
    if (answers.get(path) <= 3) extend(); // Beyond that, it is polling.
  }
}).observe({ type: "resource" });
addEventListener("load", () => extend());

let changed = true;
let mostContent = 0;
const changes = new MutationObserver((records) => {
  changed = true;
  if (outline) records.forEach(noteChange);
});
const observe = (root) => changes.observe(root, { childList: true, characterData: true, subtree: true });
observe(document);

// A script that animates a style, or listens for the end of an element's animation, may add content afterwards.
let restyled = false;
new MutationObserver(() => (restyled = true)).observe(document, { attributeFilter: ["style"], subtree: true });
const awaitingEnd = new Set();
EventTarget.prototype.addEventListener = new Proxy(EventTarget.prototype.addEventListener, {
  apply(listen, target, args) {
    if (["animationend", "transitionend"].includes(args[0]) && target instanceof Element) awaitingEnd.add(target);
    return Reflect.apply(listen, target, args);
  },
});
const endsSoon = (animation) =>
  animation.playState === "running" && animation.effect.getComputedTiming().endTime <= LONGEST_TIMER;
function animating() {
  const wasRestyled = restyled;
  restyled = false;
  return now() < horizon && (wasRestyled || [...awaitingEnd].some((each) => each.getAnimations().some(endsSoon)));
}

// Script cannot get from an element to its closed shadow root, so each root is recorded when it is created.
const madeRoots = new WeakMap();
Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
  apply(attach, host, args) {
    const root = Reflect.apply(attach, host, args);
    madeRoots.set(host, root);
    observe(root);
    return root;
  },
});

const rootOf = (host) => host.shadowRoot ?? madeRoots.get(host);
const parentOf = (node) => (node.parentNode instanceof ShadowRoot ? node.parentNode.host : node.parentNode);
const shownText = () => document.body?.innerText.trim() ?? "";
const linesOf = (text) => text.split("\n").map((line) => line.trim());

// Some pages never remove their "Loading…". Text that comes after it tells them from a splash screen.
let [knownLines, newestLines] = [new Set(), []];
function noteNewLines() {
  if (!knownLines) return;
  const text = shownText();
  if (text.length > 10 * SHORT_TEXT) return void (knownLines = newestLines = null);
  const fresh = linesOf(text).filter((line) => line && !knownLines.has(line));
  if (fresh.length) newestLines = fresh;
  knownLines = new Set(linesOf(text));
}

function changing() {
  if (!changed) return false;
  changed = false;
  noteNewLines();
  const content = (document.body?.textContent.length ?? 0) + document.links.length;
  if (content > mostContent) extend();
  mostContent = Math.max(content, mostContent);
  return now() < horizon;
}

function shadowRoots(parent, found = []) {
  for (const host of parent.querySelectorAll("*")) {
    const shadowRoot = rootOf(host);
    if (!shadowRoot) continue;
    found.push(shadowRoot);
    shadowRoots(shadowRoot, found);
  }
  return found;
}

const everywhere = (selector) =>
  [document, ...shadowRoots(document)].flatMap((root) => [...root.querySelectorAll(selector)]);

function inView(element) {
  const box = element.getBoundingClientRect();
  const shown = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  return shown && box.width * box.height > 0 && box.bottom > 0 && box.top < innerHeight;
}

const mayBeSplash = () => now() < horizon + EXTRA_FOR_SPLASH;

function splashShowing() {
  const refresh = document.querySelector("meta[http-equiv=refresh i]")?.content;
  if (document.readyState !== "complete" || parseFloat(refresh) * 1000 <= LONGEST_TIMER) return true;
  if (!document.scripts.length) return false;
  const text = shownText();
  const holdsFrame = FRAMES && document.querySelector("iframe[src],frame");
  if (!text && !holdsFrame && !shadowRoots(document).length) return true;
  if (text.length < SHORT_TEXT && /\b(loading|please wait)\b|(\.\.\.|…)$/im.test(text)) return true;
  return spinnerShowing(inView);
}

function spinnerShowing(isShown) {
  return [...document.querySelectorAll(`[aria-busy=true],${SPLASH_CANDIDATES}`)].some(
    (element) =>
      (element.ariaBusy === "true" || SPLASH_NAME.test(`${element.id} ${element.classList}`)) &&
      !element.matches("img") &&
      element.textContent.trim().length < SHORT_TEXT &&
      isShown(element),
  );
}

// Waits until the page is calm, and gives the addresses whose bodies it still waits for.
async function idle() {
  for (let calmTicks = 0, ticks = 0; calmTicks < 2; ticks++) {
    // Most pages are done within a few ticks. One that keeps us waiting is looked at less often.
    await sleep(calmTicks || ticks < 8 ? TICK : SLOW_TICK);
    const busy = changing() || animating() || timerPending() || (calmTicks > 0 && mayBeSplash() && splashShowing());
    calmTicks = busy ? 0 : calmTicks + 1;
  }
  return [...awaitedBodies].map((response) => response.url);
}

// Waits for one of these notices to go, or for any change to a loading screen. Says whether it came.
async function outlast(notices, toTheDeadline) {
  const before = shownText();
  while (toTheDeadline || mayBeSplash()) {
    await sleep(SLOW_TICK);
    changing();
    const text = shownText();
    if (toTheDeadline ? text !== before : !notices.every((notice) => text.includes(notice))) return true;
  }
  return false;
}
