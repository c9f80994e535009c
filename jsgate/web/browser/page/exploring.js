// Scrolls the page and its panes for as long as that brings more content.
//
// Most pages bring none, so they get one quick sweep. A page that gains or drops content is then gone
// through from the top, less than a screen at a time, with a wait for what each step starts.

const MOST_LOADS = 50;
const MOST_STEPS = 500;
const SWEEP_STEPS = 8;
const LONGEST_FRAME = 1000;

const reached = new Map(); // How far the window and each pane have been scrolled.
const progress = { steps: 0, loads: 0, gains: 0, amount: 0, extent: 0 };
let expander = null; // Set by expanding.js, which is there only when it is asked for.
let stepwise = false;
let metList = false;
let lastMove = null;
let rested = true; // Whether the page has settled since the last move.
let finished = false;
let overLimit = false;
let addressBefore = null; // Feeds and tabs rewrite the address as they go.

// A sweep may jump over an empty element that the page fills once it comes into view.
const watched = new Set();
IntersectionObserver.prototype.observe = new Proxy(IntersectionObserver.prototype.observe, {
  apply(start, observer, args) {
    if (observer !== lookout) watched.add(args[0]);
    return Reflect.apply(start, observer, args);
  },
});
const unseen = new Set();
const lookout = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) stopLookingFor(target);
});

function stopLookingFor(element) {
  unseen.delete(element);
  lookout.unobserve(element);
}

function lookForPlaceholders() {
  for (const element of watched) {
    const isEmpty = element.textContent.length < LONG_TEXT && !element.querySelector("img,svg,video,a,h2,h3");
    if (!isEmpty || !element.matches("div,section,article,li,tr,:not(:defined)")) continue;
    if (!element.checkVisibility()) continue;
    unseen.add(element);
    lookout.observe(element);
  }
  watched.clear();
}

const scrollers = () => [...panes, document.scrollingElement].filter((scroller) => scroller?.isConnected);
const screenOf = (scroller) => (panes.has(scroller) ? scroller.clientHeight : innerHeight);
const distanceOf = (scroller) => scroller.scrollHeight - screenOf(scroller);
const hasFurther = (scroller) => distanceOf(scroller) - Math.max(reached.get(scroller) ?? 0, 0) > 1;

function scrollOne(scroller, top) {
  reached.set(scroller, top);
  scroller.scrollTo({ top, behavior: "instant" });
}

// A page in the background gets no frames.
const nextFrame = () =>
  Promise.race([new Promise((drawn) => requestAnimationFrame(() => later(drawn))), sleep(LONGEST_FRAME)]);

// Waits for the timers that the last move has started, such as one that delays a list's drawing.
async function reaction() {
  const started = [...timers].filter(([, timer]) => timer.start >= lastMove.time && timer.period === Infinity);
  while (started.some(([id]) => timers.has(id))) await sleep(TICK / 2);
  if (started.length || stale.has(document.body)) await nextFrame();
}

function beginMove(details = {}) {
  addressBefore ??= location.href;
  lastMove = { time: now(), ...details };
  progress.steps++;
  rested = false;
}

// Looks at what the moves so far have brought.
function takeStock(sizeLimit) {
  updateOutline(stepwise);
  const gain = (outline?.amount ?? 0) - progress.amount;
  const extent = scrollers().reduce((sum, scroller) => sum + scroller.scrollHeight, 0);
  const longer = extent > progress.extent;
  Object.assign(progress, { amount: progress.amount + Math.max(gain, 0), extent });
  if (!lastMove) return;
  // A clock or a counter adds a few characters, and takes no more room.
  const grew = gain > 0 && (longer || outline.holdsList || lastMove.pressed || gain > SHORT_TEXT / 2);
  if (grew) {
    lastMove.gained = true;
    if (lastMove.pressed || lastMove.atEnd || (longer && lastMove.nearEnd)) progress.loads++;
    if (++progress.gains % 5 === 0 && documentMarkup().length > sizeLimit / 4) overLimit = true;
    const { scroller } = lastMove;
    if (scroller) reached.set(scroller, Math.min(reached.get(scroller), scroller.scrollTop));
    // The end has to leave the screen and come back before the page asks for more.
    const isNearEnd = scroller && distanceOf(scroller) - scroller.scrollTop < screenOf(scroller) / 2;
    if (isNearEnd && lastMove.atEnd) reached.set(scroller, scroller.scrollTop - 2 * strideOf(scroller));
  }
  if ((grew && !stepwise) || (outline?.holdsList && !metList)) {
    metList = outline.holdsList;
    stepwise = true;
    updateOutline(true);
    for (const scroller of reached.keys()) reached.set(scroller, -Infinity);
  }
}

function strideOf(scroller) {
  const screen = screenOf(scroller);
  return 0.8 * Math.max(screen / 4, Math.min(screen, tallestWindow || screen));
}

async function sweep(open, sizeLimit) {
  const spans = open.map((scroller) => [scroller, reached.get(scroller) ?? 0, distanceOf(scroller)]);
  const screens = Math.max(...spans.map(([scroller, from, to]) => (to - from) / screenOf(scroller)));
  const steps = Math.min(SWEEP_STEPS, Math.ceil(screens));
  for (let step = 1; step <= steps && !stepwise; step++) {
    beginMove();
    for (const [scroller, from, to] of spans) scrollOne(scroller, from + ((to - from) * step) / steps);
    await nextFrame();
    if (step < steps && elementsWent) takeStock(sizeLimit);
  }
}

async function stepDown(scroller) {
  const top = Math.max(0, Math.min((reached.get(scroller) ?? 0) + strideOf(scroller), distanceOf(scroller)));
  const left = distanceOf(scroller) - top;
  beginMove({ scroller, atEnd: left < 1, nearEnd: left < 2 * screenOf(scroller) });
  if (panes.has(scroller)) scroller.scrollIntoView({ block: "nearest", behavior: "instant" });
  scrollOne(scroller, top);
  await nextFrame();
}

async function visit(placeholder) {
  stopLookingFor(placeholder);
  if (!placeholder.isConnected) return;
  beginMove();
  placeholder.scrollIntoView({ block: "center", behavior: "instant" });
  await nextFrame();
}

function rest() {
  rested = true;
  extend(10 * TICK);
  return "settle";
}

// Makes the next move, and says what is to be waited for before the one after: the page's "requests",
// or for it to "settle". Gives null when there is no move left.
async function explore(sizeLimit) {
  if (!document.body || !document.scripts.length || expander?.earlierReading()) return null;
  if (!rested) await reaction();
  takeStock(sizeLimit);
  lookForPlaceholders();
  const open = scrollers().filter(hasFurther);
  const control = !open.length && (rested || lastMove.gained) ? expander?.nextControl() : null;
  const hasMove = Boolean(open.length || control || (lastMove && unseen.size));
  overLimit ||= hasMove && (progress.loads >= MOST_LOADS || progress.steps >= MOST_STEPS);
  finished = rested && (overLimit || !hasMove);
  if (finished) return null;
  if (overLimit || !hasMove) return rest();

  if (open.length && !stepwise) {
    await sweep(open, sizeLimit);
    for (const placeholder of unseen) if (!stepwise && progress.steps < MOST_STEPS) await visit(placeholder);
    return stepwise ? "requests" : rest();
  }
  if (open.length) await stepDown(open[0]);
  else if (!control) await visit([...unseen][0]);
  else {
    await expander.press(control, sizeLimit);
    if (control.group) return rest();
  }
  await reaction();
  return "requests";
}

// Whether the page was still giving more when we stopped.
const isCutShort = () => progress.gains > 0 && (overLimit || !finished);
