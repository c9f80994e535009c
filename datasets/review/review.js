// The behaviour of the review page: its keys and buttons, and its requests. The server keeps the answers and what
// Undo will do. A tab keeps only the pages that it has shown and the search that it is working through.

import * as views from "/views.js";

const $ = (selector) => document.querySelector(selector);
// An answer that comes sooner than this after a page appears was meant for the page before, so it is ignored.
const LOOK_MS = 300;
const PATIENCE_MS = 30_000;
const WHOLE_QUEUE = { query: "", only: "all" };
const kept = JSON.parse(sessionStorage.review ?? "{}");

let state;
let busy = false;
let looking = null;
// The numbers of the pages that Back returns to.
let trail = [];
// After a page is opened from the list, the next pages come from the same search.
let search = kept.search ?? WHOLE_QUEUE;

function enableButtons() {
  for (const button of document.querySelectorAll("[data-answer]")) {
    button.disabled = !state.page || looking !== null;
    button.ariaPressed = state.page?.answer === button.dataset.answer;
  }
  $("#back").disabled = !trail.length;
  $("#skip").disabled = !state.page;
  $("#undo").disabled = !state.last;
}

function showPage(page) {
  $("#url").textContent = page.name;
  $("#url").title = page.url;
  $("#facts").replaceChildren(...views.facts(page));
  $("#standing").hidden = !page.answer;
  $("#standing span").textContent = page.answer ? `You ${views.verdicts(page)}.` : "";
  $("#gain").replaceChildren(...(page.error ? [] : views.gain(page)));
  for (const name of ["static", "rendered"]) {
    $(`#${name}`).replaceChildren(...(page.error ? [] : views.copy(page, name)));
  }
}

function showSearch() {
  const filter = search.only !== "all" && $(`#only [value="${search.only}"]`).text.toLowerCase();
  const terms = [search.query && `“${search.query}”`, filter].filter(Boolean);
  $("#within").hidden = !terms.length;
  $("#within bdi").textContent = terms.join(", ");
  sessionStorage.review = JSON.stringify({ token: state.token, trail, search });
}

function show() {
  const { page, last, progress: { answered, total, agreed, compared } } = state;
  $("#page").hidden = !page;
  $("#done").hidden = !!page;
  if (page) showPage(page);
  Object.assign($("progress"), { max: total, value: answered });
  $("#progress").textContent = `${answered} of ${total} answered`;
  $("#agreement").textContent = compared ? `Agreement with the rule: ${agreed} of ${compared}` : "";
  $("#last").textContent = last ? `Last: you ${last.answer ? views.verdicts(last) : "cleared an answer"}` : "";
  $("#last").className = last?.differs ? "alarm" : "";
  $("#undoes").replaceChildren(...(last ? views.undo(last) : []));
  // The focus leaves the buttons, so that Space and the arrow keys scroll the page and press nothing.
  $("main").focus();
  $("main").scrollTop = 0;
  clearTimeout(looking);
  looking = setTimeout(() => { looking = null; enableButtons(); }, LOOK_MS);
  enableButtons();
  showSearch();
}

function say(message) {
  $("#error").textContent = message;
  $("#error").hidden = !message;
}

// Gives the server's reply, or throws an error whose message is meant for the reviewer. With a body, it is a change.
async function request(path, terms, body) {
  const headers = { "Content-Type": "application/json", "X-Review-Token": state?.token };
  const post = body && { method: "POST", headers, body: JSON.stringify(body) };
  const send = async () => {
    const response = await fetch(`${path}?${new URLSearchParams(terms)}`, { ...post, signal: AbortSignal.timeout(PATIENCE_MS) });
    return [response.ok, await response.json()];
  };
  // A change may have been saved although its reply was lost. Sending it again is safe, and usually settles that.
  const [ok, reply] = await send().catch(send).catch(() => {
    const doubt = body ? ", so this may or may not be saved. It is safe to try again" : "";
    throw new Error(`No reply came${doubt}. Is jsgate review still running?`);
  });
  if (!ok) throw new Error(`${body ? "Not saved" : "Not loaded"}. ${reply.detail}`);
  return reply;
}

// Shows the page that the server replies with. `onReply` runs first, and may change the trail.
async function go(path, body, onReply = () => {}) {
  if (busy) return;
  busy = true;
  try {
    const reply = await request(path, search, body);
    if (state && reply.token !== state.token) throw new Error("This page is out of date. Reload it.");
    say(reply.conflict ? "Not saved, because this page's answer has changed meanwhile, as shown below." : "");
    if (reply.search_finished) {
      if (reply.page) say("That search has no more pages, so the rest of the queue follows.");
      search = WHOLE_QUEUE;
    }
    if (state?.page && state.page.number !== reply.page?.number) trail.push(state.page.number);
    onReply(reply);
    state = reply;
    show();
  } catch (error) {
    say(error.message);
  } finally {
    busy = false;
  }
}

function answer(answer) {
  go(`/api/pages/${state.page.number}/answer`, { answer, replaces: state.page.answer });
}

function undo() {
  const { number, serial } = state.last;
  go(`/api/pages/${number}/undo/${serial}`, {}, () => {
    const place = trail.lastIndexOf(number);
    if (place >= 0) trail.length = place;
  });
}

function back() {
  const rest = trail.slice(0, -1);
  go(`/api/pages/${trail.at(-1)}`, undefined, () => { trail = rest; });
}

function skip() {
  const { number } = state.page;
  go(`/api/pages/${number}/skip`, {}, ({ page }) => {
    if (page?.number === number) say(`This is the only page left ${$("#within").hidden ? "without an answer" : "in the search"}.`);
  });
}

const typedSearch = () => ({ query: $("#query").value.trim(), only: $("#only").value });
let listings = 0;

async function list(start = 0) {
  const mine = ++listings;
  try {
    const { count, pages } = await request("/api/pages", { ...typedSearch(), start });
    // The reviewer has typed on, and a later request will fill the list.
    if (mine !== listings) return;
    if (!start) $("#rows").replaceChildren();
    $("#rows").append(...pages.map(views.row));
    $("#found").textContent = count ? views.count(count, "page") : "No page matches.";
    $("#more").hidden = $("#rows").children.length >= count;
  } catch (error) {
    $("#found").textContent = error.message;
  }
}

function onClick(selector, action) {
  for (const target of document.querySelectorAll(selector)) {
    // The second click of a double click would act on the page that the first one brought up.
    target.addEventListener("click", (event) => event.detail <= 1 && action(event.target.closest("button")));
  }
}

onClick("[data-answer]", (button) => answer(button.dataset.answer));
onClick("#clear", () => answer(null));
onClick("#undo", undo);
onClick("#back", back);
onClick("#skip", skip);
onClick("#open-list", () => {
  $("#rows").replaceChildren();
  $("#list").showModal();
  $("#query").select();
  list();
});
onClick("#close-list", () => $("#list").close());
onClick("#more", () => list($("#rows").children.length));
onClick("#rows", (button) => {
  if (!button) return;
  $("#list").close();
  go(`/api/pages/${button.value}`, undefined, () => { search = typedSearch(); });
});
onClick("#leave", () => {
  search = WHOLE_QUEUE;
  showSearch();
});
$("#list").addEventListener("close", () => $("main").focus());
for (const field of ["#query", "#only"]) $(field).addEventListener("input", () => list());
// A button that took the focus would be pressed again by Space.
$("header").addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());

document.addEventListener("keydown", (event) => {
  if ($("#list").open || event.ctrlKey || event.metaKey || event.altKey) return;
  // On a keyboard layout without Latin letters, the key's position stands for its letter.
  const latin = /^[ -~]$/.test(event.key);
  const letter = (latin ? event.key : event.code.replace(/^Key/, "")).toLowerCase();
  const button = $(`[data-key="${CSS.escape(letter)}"]`);
  if (button) {
    event.preventDefault();
    if (!event.repeat) button.click();
  } else if (event.target === document.body && event.key !== "Tab") {
    $("main").focus();
  }
});

go("/api/state", undefined, ({ token }) => {
  // Page numbers from an earlier run of the server may mean other pages.
  if (kept.token === token) trail = kept.trail;
});
