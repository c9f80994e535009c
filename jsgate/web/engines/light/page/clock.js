// The page's timers run on a clock of our own, which jumps to the next one that is due. So a late timer
// costs no waiting, and an animation runs only as long as settling.js moves the clock on.

const FRAME = 16;
const FREE_RUNS = 4; // How often a loop may run without changing any text before it is slowed down.
const SLOWEST_LOOP = 1000;

const realTimeout = setTimeout.bind(window);
const RealDate = Date;
const [realDateNow, realNow] = [Date.now, performance.now.bind(performance)];
const report = window.reportError.bind(window);

const timers = new Map();
let lastId = 0;
let clock = 0;
let idleRuns = 0; // Of the loop that the running timer belongs to.
let patient = false; // Set while a splash screen may be counting ticks. No loop is slowed down then.

function schedule(run, delay, repeats = false) {
  const timer = { run, delay: Math.max(delay | 0, 0), repeats };
  timers.set(++lastId, wind(timer));
  return lastId;
}

function wind(timer) {
  return Object.assign(timer, { start: clock, idleRuns });
}

function dueAt({ start, delay, idleRuns }) {
  if (idleRuns <= FREE_RUNS) return start + delay;
  const slowed = patient ? 4 : Math.min(2 ** (idleRuns - FREE_RUNS + 2), SLOWEST_LOOP);
  return start + Math.max(delay, slowed);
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
  clock = Math.max(clock, due);
  const firstNew = lastId + 1;
  idleRuns = timer.idleRuns + 1;
  timer.repeats ? wind(timer) : timers.delete(id);
  try {
    timer.run();
  } catch (error) {
    report(error);
  }
  for (let turn = 0; turn < 8; turn++) await null; // The promises that it settled go first.
  if (!changedText()) return;
  timer.idleRuns = idleRuns = 1;
  for (let made = firstNew; made <= lastId; made++) if (timers.has(made)) timers.get(made).idleRuns = 1;
}

const callable = (handler, rest) =>
  typeof handler === "function" ? () => handler.apply(window, rest) : () => (0, eval)(String(handler));
const cancel = (id) => void timers.delete(Number(id));
const idleDeadline = { didTimeout: false, timeRemaining: () => 50 };
Object.assign(window, {
  setTimeout: (handler, delay, ...rest) => schedule(callable(handler, rest), delay),
  setInterval: (handler, delay, ...rest) => schedule(callable(handler, rest), delay, true),
  requestAnimationFrame: (draw) => schedule(() => draw(performance.now()), FRAME),
  requestIdleCallback: (work) => schedule(() => work(idleDeadline), 1),
  clearTimeout: cancel,
  clearInterval: cancel,
  cancelAnimationFrame: cancel,
  cancelIdleCallback: cancel,
});

// Animations and debounced functions look at the time, so it jumps with the clock.
performance.now = () => realNow() + clock;
RealDate.now = () => realDateNow() + clock;
window.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
  construct: (_, given, kind) => Reflect.construct(RealDate, given.length ? given : [RealDate.now()], kind),
});
