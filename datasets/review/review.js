// One tab's way through the queue: its keys and buttons, the pages that it has shown, and its answers.

import * as views from "/views.js";

const $ = (selector) => document.querySelector(selector);
// An answer that comes sooner than this after a page appears was meant for the page before.
const LOOK_MS = 300;

let state;
let busy = false;
let looking = null;
// The pages before this one, and this tab's answers, each with the answer that it replaced.
let trail = [];
let answers = [];

function lastAnswer() {
  return answers.at(-1) ?? (state.earlier && { page: state.earlier, before: null });
}

function enableButtons() {
  for (const button of document.querySelectorAll("[data-answer]")) {
    button.disabled = !state.page || looking !== null;
    button.ariaPressed = state.page?.answer === button.dataset.answer;
  }
  $("#back").disabled = !trail.length;
  $("#skip").disabled = !state.page;
  $("#undo").disabled = !lastAnswer();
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

function show() {
  const { page, progress: { answered, total, agreed, compared } } = state;
  const last = lastAnswer()?.page;
  $("#page").hidden = !page;
  $("#done").hidden = !!page;
  if (page) showPage(page);
  Object.assign($("progress"), { max: total, value: answered });
  $("#progress").textContent = `${answered} of ${total} answered`;
  $("#agreement").textContent = compared ? `Agreement with the rule: ${agreed} of ${compared}` : "";
  $("#last").replaceChildren(...(last ? views.lastAnswer(last) : []));
  $("#last").className = last?.differs ? "alarm" : "";
  // With the focus off the buttons, Space and the arrows scroll and press nothing.
  $("main").focus();
  $("main").scrollTop = 0;
  clearTimeout(looking);
  looking = setTimeout(() => { looking = null; enableButtons(); }, LOOK_MS);
  enableButtons();
  sessionStorage.review = JSON.stringify({ token: state.token, trail, answers });
}

function say(message) {
  $("#error").textContent = message;
  $("#error").hidden = !message;
}

async function request(path, body) {
  const response = await fetch(path, body && {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Review-Token": state.token },
    body: JSON.stringify(body),
  }).catch(() => { throw new Error("Is jsgate review still running?"); });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

// Shows the page that the server replies with. Before that, `onReply` may change the trail and the answers.
async function go(path, body, onReply = () => {}) {
  if (busy) return;
  busy = true;
  try {
    const reply = await request(path, body);
    if (state && reply.token !== state.token) throw new Error("This page is out of date. Reload it.");
    say(reply.conflict ? "Not saved. Another tab has changed this page's answer, as shown below." : "");
    if (state?.page && state.page.number !== reply.page?.number) trail.push(state.page.number);
    onReply(reply);
    state = reply;
    show();
  } catch (error) {
    say(`${body ? "Not saved" : "Not loaded"}. ${error.message}`);
  } finally {
    busy = false;
  }
}

function answer(answer) {
  const { number, answer: before } = state.page;
  go(`/api/pages/${number}/answer`, { answer, replaces: before, stay: !answer }, ({ saved }) => {
    if (saved && answer) answers.push({ page: saved, before });
    else answers = answers.filter(({ page }) => page.number !== number);
  });
}

function undo() {
  const { page, before } = lastAnswer();
  go(`/api/pages/${page.number}/answer`, { answer: before, replaces: page.answer, stay: true }, () => {
    answers.pop();
    const place = trail.lastIndexOf(page.number);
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
    if (page?.number === number) say("This is the only page left without an answer.");
  });
}

let searches = 0;

async function search(start = 0) {
  const mine = ++searches;
  try {
    const terms = new URLSearchParams({ query: $("#query").value, only: $("#only").value, start });
    const { count, pages } = await request(`/api/pages?${terms}`);
    if (mine !== searches) return;
    if (!start) $("#rows").replaceChildren();
    $("#rows").append(...pages.map(views.row));
    $("#found").textContent = count ? views.count(count, "page") : "No page matches.";
    $("#more").hidden = $("#rows").children.length >= count;
  } catch (error) {
    $("#found").textContent = `Not loaded. ${error.message}`;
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
  search();
});
onClick("#close-list", () => $("#list").close());
onClick("#more", () => search($("#rows").children.length));
onClick("#rows", (button) => {
  if (!button) return;
  $("#list").close();
  go(`/api/pages/${button.value}`);
});
$("#list").addEventListener("close", () => $("main").focus());
for (const field of ["#query", "#only"]) $(field).addEventListener("input", () => search());
// A button that took the focus would be pressed again by Space.
$("header").addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());

document.addEventListener("keydown", (event) => {
  if ($("#list").open || event.ctrlKey || event.metaKey || event.altKey) return;
  // A layout with no Latin letters is read by the key's position.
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
  // A reload keeps them. A new tab starts empty, though a duplicated one inherits its storage.
  const kept = JSON.parse(sessionStorage.review ?? "{}");
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (reloaded && kept.token === token) ({ trail, answers } = kept);
});
