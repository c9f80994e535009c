// Decides how far the clock is moved on, and when to scroll. tab.py calls what this puts in `__jsgate`.

const LONGEST_TIMER = 2000;
const EXTRA_FOR_SPLASH = 3000;
const EXTRA_FOR_LOADING_SCREEN = 18000;
const AFTER_SCROLL = 300;
const LINGERING = 750;
const STEP = 500; // How far the clock may move before tab.py looks for requests that we cannot see from here.
const LISTENING_STEP = 250;
const LONGEST_STEP = 100; // In real time. The engine hears nothing from tab.py during a step.
const CALM_TURNS = 3;
const SPLASH_NAME = /(^|[^a-z])(splash|preloader|loader|loading|spinner|skeleton)([^a-z]|$)/i;

let partial = null;

// Clocks, carousels and heartbeats never end. So timers are run only up to a time, the horizon, which is
// pushed back whenever the page gains content or one of its requests is answered.
let horizon = LONGEST_TIMER;
const extend = (ms = LONGEST_TIMER) => (horizon = Math.max(horizon, clock + ms));
function counts(timer, due) {
  if (patience && due <= horizon + patience) return true;
  if (timer.delay <= LONGEST_TIMER) return timer.start < horizon;
  // We do not wait for a longer timer, but it is run if it falls due soon after the shorter ones, as in Chromium.
  return timer.kind === "timeout" && due <= clock + LINGERING;
}

// Work that the page has started must end before the clock jumps, or the page's own timeouts would abort it.
// `stirred` means that the engine has such work to do, and `asked` that a request has begun.
let [stirred, asked] = [false, false];
const stir = () => (stirred = true);
const ask = () => (stirred = asked = true);
watchCalls(window, "fetch", ask);
watchCalls(window, "postMessage", stir);
watchCalls(MessagePort.prototype, "postMessage", stir);
watchCalls(XMLHttpRequest.prototype, "send", ask);
watchCalls(Document.prototype, "createElement", (_, name) => name === "script" && ask());

// WebAssembly, sockets and workers deliver their results in real time, so the clock may not jump meanwhile.
let [compiling, listensUntil] = [0, 0];
for (const name of ["compile", "instantiate", "compileStreaming", "instantiateStreaming"]) {
  const start = WebAssembly[name];
  if (start) WebAssembly[name] = (...given) => (compiling++, start(...given).finally(() => compiling--));
}
for (const name of ["WebSocket", "Worker"]) {
  window[name] = new Proxy(window[name], {
    construct(...given) {
      if (clock < horizon) listensUntil = clock + LONGEST_TIMER;
      return Reflect.construct(...given);
    },
  });
}

// Documentation sites index all their pages in a worker, which can take seconds of CPU on every page. The index
// adds nothing to a page that has no search to show, so such a worker is not started there.
window.Worker = new Proxy(Worker, {
  construct(...given) {
    const isIndexer = /search|lunr/i.test(String(given[1][0]).split("/").slice(-2));
    const showsSearch = location.search || location.hash || /search/i.test(location.pathname);
    return isIndexer && !showsSearch ? silent({ postMessage() {}, terminate() {} }) : Reflect.construct(...given);
  },
});

let [changed, unmeasured, changedSinceScroll] = [false, true, false];
const noteChange = () => (changed = unmeasured = changedSinceScroll = true);
const changes = new MutationObserver(noteChange);
const observe = (root) => changes.observe(root, { childList: true, characterData: true, subtree: true });
let observing = false;

function changedText() {
  if (changes.takeRecords().length) noteChange();
  const answer = changed;
  changed = false;
  return answer;
}

let mostContent = 0;
function measure() {
  if (!unmeasured) return;
  unmeasured = false;
  let content = document.body?.textContent.length ?? 0;
  for (const root of madeRoots) content += root.textContent.length;
  if (content > mostContent) extend();
  mostContent = Math.max(content, mostContent);
}

// The engine follows neither a Refresh header nor its meta element.
let refreshes = false;
function followRefresh(header) {
  const value = header ?? document.querySelector("meta[http-equiv=refresh i]:not(noscript *)")?.content ?? "";
  const [, seconds, target] = /^\s*([\d.]+)\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)/i.exec(value) ?? [];
  if (refreshes || !target || !URL.canParse(target, document.baseURI)) return false;
  const url = new URL(target, document.baseURI);
  if (url.protocol.startsWith("http")) schedule(() => location.replace(url.href), seconds * 1000);
  return (refreshes = true);
}

// No CSS runs, so an element that waits for its own animation is told that this has ended.
for (const ending of ["animationend", "transitionend"]) {
  const waiting = new Set();
  watchListeners((target, type) => {
    if (type !== ending || !(target instanceof Element) || waiting.has(target)) return;
    waiting.add(target);
    schedule(() => waiting.delete(target) && target.dispatchEvent(new Event(type)), STEP);
  });
}

// Gives the page `extra` milliseconds more, and says whether any timer will run in that time.
function bePatient(extra) {
  if (patience >= extra) return false;
  patience = extra;
  return Boolean(nextTimer(counts));
}

function splashShowing() {
  if (shownText().length < SHORT_TEXT) return true;
  const candidates = ["splash", "load", "spinner", "skeleton"].map((word) => `[id*=${word} i],[class*=${word} i]`);
  return [...document.querySelectorAll(`[aria-busy=true],${candidates}`)].some(
    (element) =>
      (element.getAttribute("aria-busy") === "true" || SPLASH_NAME.test(`${element.id} ${element.classList}`)) &&
      !/hid|done|loaded|fade/i.test(element.classList) &&
      !element.matches("img") &&
      element.textContent.trim().length < SHORT_TEXT &&
      element.checkVisibility({ opacityProperty: true, visibilityProperty: true }),
  );
}

// When no timer is left to run, this follows a refresh, waits out a splash screen or scrolls. It says whether it did.
let contentAtNudge = -1;
function nudge(refresh) {
  if (followRefresh(refresh)) return true;
  if (!patience && timers.size && splashShowing() && bePatient(EXTRA_FOR_SPLASH)) return true;
  if (changedSinceScroll && !partial) judgeScroll();
  if (finalHtml || mostContent <= contentAtNudge || !scrollToEnd()) return false;
  [contentAtNudge, changedSinceScroll] = [mostContent, false];
  horizon = clock + AFTER_SCROLL;
  return true;
}

// Lets the engine run its own tasks, such as messages, storage and the scripts that have just arrived.
async function engineTurn(ms) {
  stirred = false;
  await new Promise((resume) => realTimeout(resume, ms));
  const active = changedText() || stirred;
  measure();
  return active;
}

// The engine announces each request before it passes this result on, so tab.py knows of them all by then.
function endStep(result) {
  asked = false;
  return result;
}

// `waited` is how long a request that is still under way has kept the page waiting since the last step.
async function step(hasNews, waited, refresh) {
  if (!observing) observe(document); // Not before, since a record of each parsed node would be costly.
  asked ||= !observing; // The page's markup may have asked for scripts that tab.py has yet to hear of.
  observing = true;
  if (hasNews) extend();
  const start = clock;
  if ((await engineTurn(0)) || hasNews) await engineTurn(0);
  if (asked && !waited) return endStep({ done: false, listens: false, skipped: 0 });
  const listens = compiling > 0 || clock < listensUntil || document.readyState !== "complete";
  let end = waited ? clock + waited : listens ? clock + LISTENING_STEP : hasNews ? clock + STEP : null;
  const realEnd = realNow() + LONGEST_STEP;
  stirred = false;
  while (realNow() < realEnd && (waited || listens || !stirred)) {
    // Nothing comes into view while data is awaited, or a counter that starts on sight would count up to zero.
    const next = nextTimer((timer, due) => counts(timer, due) && !(waited && timer.kind === "view"));
    if (!next || next.due > (end ??= next.due + STEP)) break;
    await runTimer(next, changedText);
  }
  if (waited || listens) clock = Math.max(clock, end);
  let done = !waited && !listens && !stirred;
  for (let turn = 0; done && turn < CALM_TURNS; turn++) {
    done = !nextTimer(counts) && !(await engineTurn(turn)) && !nextTimer(counts);
  }
  return endStep({ done: done && !nudge(refresh), listens, skipped: clock - start });
}

// The page still asks its visitor to wait. A loading screen gets long, unless something has failed behind it.
const outlast = (isLoadingScreen) =>
  bePatient(isLoadingScreen && !errors.length ? EXTRA_FOR_LOADING_SCREEN : EXTRA_FOR_SPLASH);

function read(limit) {
  const may_lack_api = judgeGaps();
  return { ...readPage(finalHtml ?? serialise(), limit), partial, may_lack_api };
}

Object.defineProperty(window, "__jsgate", { value: Object.freeze({ step, outlast, read }) });
