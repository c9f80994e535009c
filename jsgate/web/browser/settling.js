// Runs in the page before its own scripts. settling.py calls what it puts in `window.__jsgate`.
(() => {
  if (window !== top || window.__jsgate) return;

  const TICK = 30;
  const LONGEST_TIMER = 2000;
  const EXTRA_FOR_SPLASH = 3000;
  const SCROLL_STEPS = 8;
  const SPLASH_NAME = /(^|[^a-z])(splash|preloader|loader|loading|spinner|skeleton)([^a-z]|$)/i;
  const SPLASH_CANDIDATES = ["splash", "load", "spinner", "skeleton"]
    .map((word) => `[id*=${word} i],[class*=${word} i]`)
    .join();

  const now = performance.now.bind(performance);
  const later = setTimeout.bind(window);
  const sleep = (ms) => new Promise((wake) => later(wake, ms));

  // Clocks, carousels and heartbeats never end. So timers and changes count only until the
  // horizon, which moves on whenever the page gets somewhere: more content, or a new answer.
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
  new MutationObserver(() => (changed = true)).observe(document, {
    childList: true,
    characterData: true,
    subtree: true,
  });
  function changing() {
    if (!changed) return false;
    changed = false;
    const content = (document.body?.textContent.length ?? 0) + document.links.length;
    if (content > mostContent) extend();
    mostContent = Math.max(content, mostContent);
    return now() < horizon;
  }

  function shadowRoots(parent, found = []) {
    for (const { shadowRoot } of parent.querySelectorAll("*")) {
      if (!shadowRoot) continue;
      found.push(shadowRoot);
      shadowRoots(shadowRoot, found);
    }
    return found;
  }

  function inView(element) {
    const box = element.getBoundingClientRect();
    const shown = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    return shown && box.width * box.height > 0 && box.bottom > 0 && box.top < innerHeight;
  }

  function splashShowing() {
    const refresh = document.querySelector("meta[http-equiv=refresh i]")?.content;
    if (document.readyState !== "complete" || parseFloat(refresh) * 1000 <= LONGEST_TIMER) return true;
    if (!document.scripts.length) return false;
    const text = document.body?.innerText.trim() ?? "";
    if (!text && !shadowRoots(document).length) return true;
    if (text.length < 200 && /\b(loading|please wait)\b|(\.\.\.|…)$/im.test(text)) return true;
    return [...document.querySelectorAll(`[aria-busy=true],${SPLASH_CANDIDATES}`)].some(
      (element) =>
        (element.ariaBusy === "true" || SPLASH_NAME.test(`${element.id} ${element.classList}`)) &&
        !element.matches("img") &&
        element.textContent.trim().length < 200 &&
        inView(element),
    );
  }

  async function idle() {
    for (let calmTicks = 0; calmTicks < 2; ) {
      await sleep(TICK);
      const busy = changing() || timerPending() || (now() < horizon + EXTRA_FOR_SPLASH && splashShowing());
      calmTicks = busy ? 0 : calmTicks + 1;
    }
  }

  let scrolled = false;
  async function scrollOnce() {
    const distance = (document.scrollingElement?.scrollHeight ?? 0) - innerHeight;
    if (scrolled || distance <= 0 || !document.scripts.length) return false;
    scrolled = true;
    // In steps, since what a jump passes over never comes into view.
    const steps = Math.min(SCROLL_STEPS, Math.ceil(distance / innerHeight));
    for (let step = 1; step <= steps; step++) {
      scrollTo({ top: (distance * step) / steps, behavior: "instant" });
      await new Promise((drawn) => requestAnimationFrame(() => later(drawn)));
    }
    extend(10 * TICK);
    return true;
  }

  function serialise(limit) {
    const root = document.documentElement;
    if (!root) return "";
    const start = root.cloneNode(false).outerHTML.replace(/<\/[^<]*$/, "");
    const html = `<!DOCTYPE html>${start}${root.getHTML({ shadowRoots: shadowRoots(document) })}</html>`;
    return html.slice(0, limit).toWellFormed();
  }

  Object.defineProperty(window, "__jsgate", { value: Object.freeze({ idle, scrollOnce, serialise }) });
})();
