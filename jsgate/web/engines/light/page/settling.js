// Decides how far the clock is moved on, and when to scroll. tab.py calls what this puts in `__jsgate`.

const LONGEST_TIMER = 2000;
const EXTRA_FOR_SPLASH = 3000;
const STEP = 100; // The clock's longest move past a timer before tab.py looks for new requests.
const MOST_SCROLLS = 10;

// Clocks, carousels and heartbeats never end. So timers count only until the horizon, which moves on
// whenever the page gets somewhere: more content, or a new answer.
let horizon = LONGEST_TIMER;
const extend = (ms = LONGEST_TIMER) => (horizon = Math.max(horizon, clock + ms));

let [changed, unmeasured] = [false, true];
const changes = new MutationObserver(() => (changed = unmeasured = true));
const observe = (root) => changes.observe(root, { childList: true, characterData: true, subtree: true });
observe(document);

function changedText() {
  const answer = changes.takeRecords().length > 0 || changed;
  unmeasured ||= answer;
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

// These deliver data in their own time, so the clock may not jump while the page listens to one.
let listensUntil = 0;
for (const name of ["WebSocket", "Worker"]) {
  window[name] = new Proxy(window[name], {
    construct(...given) {
      listensUntil = clock + LONGEST_TIMER;
      return Reflect.construct(...given);
    },
  });
}

const counts = (timer, due) =>
  patient ? due <= horizon + EXTRA_FOR_SPLASH : timer.delay <= LONGEST_TIMER && timer.start < horizon;

let awaited = [];
let contentAtScroll = -1;
let partial = null;

// Called when no timer counts any more. Says whether it has given the page something new to do.
function nudge() {
  if (!patient && timers.size && shownText().length < SHORT_TEXT) return (patient = true);
  if (mostContent <= contentAtScroll) return false;
  contentAtScroll = mostContent;
  if (scrolls >= MOST_SCROLLS) return !(partial = "scroll_limit");
  if (!scrollToEnd()) return false;
  horizon = clock + 300;
  return true;
}

const engineTurn = () => new Promise((resume) => realTimeout(resume, 0));

// `waited` is how long a request that is still under way has kept the page waiting since the last step.
async function step(hasNews, waited) {
  await engineTurn();
  if (hasNews) extend();
  const start = clock;
  const listens = clock < listensUntil;
  const loading = document.readyState !== "complete";
  let end = waited ? clock + waited : listens || loading ? clock + STEP : null;
  changedText();
  measure();
  let ran = 0;
  for (let next; ran < 200 && (next = nextTimer(counts)) && next.due <= (end ??= next.due + STEP); ran++) {
    await runTimer(next, changedText);
  }
  idleRuns = 0;
  if (waited || listens || loading) clock = Math.max(clock, end);
  const done = !ran && !waited && !listens && !loading && !nudge();
  return { done, listens: listens || loading, skipped: clock - start };
}

// Gives notices such as "Loading…" the time of a splash screen. Says whether that may change anything.
function outlast(notices) {
  if (patient || !timers.size) return false;
  return (patient = true);
}

const read = (limit) => ({ ...readPage(limit), partial });
Object.defineProperty(window, "__jsgate", { value: Object.freeze({ step, outlast, read }) });
