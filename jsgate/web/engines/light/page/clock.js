// The page's timers run on a clock of our own, which jumps to the next one that is due. So a late timer
// costs no waiting, and an animation runs only for as long as settling.js moves the clock on.

// A page may replace any global with something of its own, so ours are taken first.
const { DOMRect, Element, Error, Event, Map, Math, Number, Object, Promise, Proxy, Reflect, Set, String } = window;
const { URL, performance } = window;

const FRAME = 16;
const SHORTEST_LOOP = 4;
const FREE_RUNS = 4; // How often a loop may run without changing any text before it is slowed down.
const SLOWEST_LOOP = 400; // An animation library takes a pause of 500 ms for a stall, and does not count it.

const realTimeout = setTimeout.bind(window);
const RealDate = Date;
const [realDateNow, realNow] = [Date.now, performance.now.bind(performance)];
const report = reportError.bind(window);
const listen = EventTarget.prototype.addEventListener;

const timers = new Map();
let lastId = 0;
let clock = 0;
let running = null;
let drew = false; // Whether the running timer has drawn on a canvas.
let patience = 0; // The extra time that a splash screen has been given. It may be counting frames.

// Calls `notice` before each call of a method.
function watchCalls(owner, name, notice) {
  owner[name] = new Proxy(owner[name], {
    apply(method, self, given) {
      notice(self, ...given);
      return Reflect.apply(method, self, given);
    },
  });
}

// Gives a property the value that `get` returns, whatever the page assigns to it.
function pretend(object, name, get) {
  Object.defineProperty(object, name, { get, set() {}, configurable: true });
}

// The window has a copy of the method.
function watchListeners(notice) {
  for (const owner of [EventTarget.prototype, window]) watchCalls(owner, "addEventListener", notice);
}

for (const name of ["clearRect", "fillRect", "drawImage", "putImageData"]) {
  watchCalls(CanvasRenderingContext2D.prototype, name, () => (drew = true));
}

// A timer that is set by another timer counts as the same loop. `idleRuns` is how often that loop has run
// since it last changed any text.
function schedule(run, delay, kind = "timeout") {
  const idleRuns = running?.idleRuns ?? 0;
  timers.set(++lastId, { run, kind, delay: Math.max(delay | 0, 0), start: clock, idleRuns, draws: false });
  return lastId;
}

function dueAt({ kind, start, delay, idleRuns, draws }) {
  if (idleRuns <= FREE_RUNS) return start + delay;
  const onlyAnimates = draws || (kind === "frame" && !patience);
  const least = onlyAnimates ? Math.min(FRAME * 2 ** (idleRuns - FREE_RUNS), SLOWEST_LOOP) : SHORTEST_LOOP;
  return start + Math.max(delay, least);
}

// The timer that is due first, of those that `counts` accepts.
function nextTimer(counts) {
  let next = null;
  for (const [id, timer] of timers) {
    const due = dueAt(timer);
    if ((!next || due < next.due) && counts(timer, due)) next = { id, timer, due };
  }
  return next;
}

// `changedText` says whether the page's text has changed since it was last asked.
async function runTimer({ id, timer, due }, changedText) {
  const firstNew = lastId + 1;
  timer.start = clock = Math.max(clock, due);
  timer.idleRuns++;
  if (timer.kind !== "interval") timers.delete(id);
  [running, drew] = [timer, false];
  try {
    timer.run();
  } catch (error) {
    report(error);
  }
  for (let turn = 0; turn < 8; turn++) await null; // The promises that it settled go first.
  running = null;
  const outcome = changedText() ? { idleRuns: 0, draws: false } : { draws: drew };
  Object.assign(timer, outcome);
  for (let made = firstNew; made <= lastId; made++) Object.assign(timers.get(made) ?? {}, outcome);
}

const callable = (handler, rest) =>
  typeof handler === "function" ? () => handler.apply(window, rest) : () => (0, eval)(String(handler));
const cancel = (id) => void timers.delete(Number(id));
const idleDeadline = () => {
  const end = realNow() + 50;
  return { didTimeout: false, timeRemaining: () => Math.max(end - realNow(), 0) };
};
Object.assign(window, {
  setTimeout: (handler, delay, ...rest) => schedule(callable(handler, rest), delay),
  setInterval: (handler, delay, ...rest) => schedule(callable(handler, rest), delay > 1 ? delay : 1, "interval"),
  setImmediate: (handler, ...rest) => schedule(callable(handler, rest), 0),
  requestAnimationFrame: (draw) => schedule(() => draw(performance.now()), FRAME, "frame"),
  requestIdleCallback: (work) => schedule(() => work(idleDeadline()), 1),
  clearTimeout: cancel,
  clearInterval: cancel,
  clearImmediate: cancel,
  cancelAnimationFrame: cancel,
  cancelIdleCallback: cancel,
});

scheduler.postTask = (work, { delay, signal } = {}) =>
  new Promise((start) => schedule(start, delay)).then(() => (signal?.throwIfAborted(), work()));

// Animations and debounced functions look at the time, so it jumps with the clock.
performance.now = () => realNow() + clock;
RealDate.now = () => realDateNow() + clock;
window.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
  construct: (_, given, kind) => Reflect.construct(RealDate, given.length ? given : [RealDate.now()], kind),
});
