// Captured content enters the document only as text nodes, never as markup or as a link's target.

const $ = (selector, root = document) => root.querySelector(selector);
const SIDES = { static: "Without JavaScript", rendered: "With JavaScript" };
const SAID = { render: "yes", static: "no", unsure: "unsure", redirect: "redirect" };

let state;
let busy = false;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function piece([text, kind]) {
  return element(kind === "gained" ? "mark" : "span", kind, text);
}

function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function showSide(name, page) {
  const side = page[name];
  const view = $("#side").content.cloneNode(true);
  $(".name", view).textContent = SIDES[name];
  $("small", view).textContent = `${count(side.words, "word")}, ${count(side.links.length, "link")}`;
  if (side.screenshot) {
    $("img", view).src = $(".screenshot", view).href = `/api/pages/${page.number}/${name}.png`;
  } else {
    $(".screenshot", view).remove();
  }
  for (const text of side.text) $(".text", view).append(piece(text));
  for (const link of side.links) $(".links", view).append(element("li", "", piece(link)));
  $(`#${name}`).replaceChildren(view);
  for (const pane of [".text", ".links"]) $(`#${name} ${pane} mark`)?.scrollIntoView({ block: "nearest" });
}

function describe({ url, answer, label, unusable, probability }) {
  const rule = label ? `said ${SAID[label]}` : `gave no label (${unusable})`;
  return `Last: you said ${SAID[answer]}, the rule ${rule}, the model ${Math.round(100 * probability)}% · ${url}`;
}

function show() {
  const { page, last, progress: { answered, total, agreed, compared } } = state;
  $("main").hidden = !page;
  $("#done").hidden = !!page;
  $("#url").textContent = page?.url ?? "";
  if (page) for (const name in SIDES) showSide(name, page);
  for (const button of document.querySelectorAll("[data-answer]")) button.disabled = !page;
  $("#undo").disabled = !last;
  Object.assign($("progress"), { max: total, value: answered });
  $("#progress").textContent = `${answered} of ${total} answered`;
  $("#agreement").textContent = compared ? `Agreement with the rule: ${agreed} of ${compared}` : "";
  $("#last").textContent = last ? describe(last) : "";
  $("#last").className = last?.label && last.answer !== "unsure" && last.answer !== last.label ? "differs" : "";
}

async function call(path, body) {
  // A key pressed before the next page is up would answer for a page that nobody has seen.
  if (busy) return;
  busy = true;
  try {
    const response = await fetch(path, body && {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Review-Token": state.token },
      body: JSON.stringify(body),
    });
    const reply = await response.json();
    if (!response.ok) throw new Error(reply.detail);
    state = reply;
    show();
    $("#error").hidden = true;
  } catch (error) {
    const cause = error instanceof TypeError ? "Is jsgate review still running?" : error.message;
    $("#error").textContent = `${body ? "Not saved" : "Not loaded"}. ${cause}`;
    $("#error").hidden = false;
  } finally {
    busy = false;
  }
}

$("#answers").addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button || button.disabled || !state) return;
  const { answer } = button.dataset;
  call(answer ? `/api/pages/${state.page.number}/answer` : "/api/undo", { answer });
});

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  $(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
});

call("/api/state");
