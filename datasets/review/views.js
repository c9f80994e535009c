// Turns the server's data into elements. Captured content enters only as text nodes, never as markup or a link.

const SIDES = { static: "Without JavaScript", rendered: "With JavaScript" };
const SAID = { render: "yes", static: "no", unsure: "unsure", redirect: "redirect" };

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.filter(Boolean));
  return node;
}

export function count(number, noun) {
  // Counts of words can be fractions, because a letter of a script without spaces counts as half a word.
  const whole = Math.ceil(number);
  return `${whole.toLocaleString("en")} ${noun}${whole === 1 ? "" : "s"}`;
}

function percent(share) {
  return share > 0 && share < 0.005 ? "under 1%" : `${Math.round(100 * share)}%`;
}

function address(name) {
  return Object.assign(element("bdi", "", name), { dir: "ltr" });
}

function piece([text, kind]) {
  // These characters set the writing direction. One that is never closed would reverse all the text after it.
  return element(kind === "gained" ? "mark" : "span", kind, text.replace(/[\u202a-\u202e\u2066-\u2069]/g, ""));
}

function withNoteIfCut(node, cut) {
  if (cut) node.append(element("p", "quiet", "The rest is too long to show. It is in the counts."));
  return node;
}

function text({ pieces, cut }) {
  const node = element("div", "text");
  for (const each of pieces) node.append(piece(each));
  return withNoteIfCut(node, cut);
}

function links({ pieces, cut }) {
  return withNoteIfCut(element("ul", "links", ...pieces.map((each) => element("li", "", piece(each)))), cut);
}

export function facts(page) {
  const fact = (className, ...children) => element("li", className, ...children);
  const { refresh } = page;
  // A refresh can lead to a server's redirect, so a render that ended elsewhere does not show who moved it.
  const moved = refresh?.followed ? "A refresh redirected to " : refresh ? "The render ended at " : "Script redirected to ";
  const lost = page.rendered && page.rendered.words < page.static.words / 2;
  return [
    page.error && fact("alarm", `This page cannot be shown: ${page.error}`),
    page.status && fact(page.status >= 400 ? "alarm" : "", `Status ${page.status}`),
    page.served_from && fact("", "The server redirected to ", address(page.served_from)),
    page.ended_at && fact("alarm", moved, address(page.ended_at)),
    refresh && !refresh.followed
      && fact("alarm", `The render did not reach the target of a refresh after ${refresh.seconds} s: `, address(refresh.to)),
    page.failed_requests && fact("", `${count(page.failed_requests, "request")} failed`),
    lost && fact("alarm", `Rendering left ${Math.ceil(page.rendered.words)} of ${count(page.static.words, "word")}`),
  ].filter(Boolean);
}

function passages(title, words, pieces) {
  return words > 0 && element("div", "", element("h3", "", title), text(pieces));
}

function gainedLinks({ new_links, link_gain, links: changed }) {
  const rewritten = changed.count - new_links;
  return element("div", "",
    element("h3", "", `${count(new_links, "link")}, ${percent(link_gain)} of the page's`),
    rewritten > 0 && element("p", "quiet", `${count(changed.count, "new link")}, less ${rewritten} that script rewrote or removed.`),
    links(changed));
}

export function gain({ gain }) {
  const { new_words, main_words, new_links, uncounted_words } = gain;
  const words = count(new_words, "word") + (new_words ? ` (${percent(gain.text_gain)} of the page)` : "");
  const headline = new_words || new_links
    ? `Gained ${words} and ${count(new_links, "link")}`
    : "Nothing was gained: no new words and no new links";
  const rest = new_words - main_words;
  return [
    element("h2", "", headline),
    element("div", "columns",
      new_words > 0 && element("div", "passages",
        passages(`${count(main_words, "word")} in the main content, ${percent(gain.main_gain)} of it`, main_words, gain.main),
        passages(`${count(rest, "word")} outside the main content`, rest, gain.rest)),
      new_links > 0 && gainedLinks(gain)),
    uncounted_words > 0 && element("details", "",
      element("summary", "", `Not counted: ${count(uncounted_words, "word")} in widgets and dialogs`),
      text(gain.uncounted)),
  ].filter(Boolean);
}

export function copy(page, name) {
  const side = page[name];
  const source = `/api/pages/${page.number}/${name}.png`;
  const screenshot = () => Object.assign(
    element("a", "screenshot", Object.assign(element("img", ""), { src: source, alt: "Screenshot" })),
    { href: source, target: "_blank", title: "Open at full size" });
  const size = `${count(side.words, "word")}, ${count(side.links.count, "link")}`;
  return [
    element("h2", "", `${SIDES[name]} `, element("small", "", size)),
    side.screenshot && screenshot(),
    text(side.text),
    links(side.links),
  ].filter(Boolean);
}

export function verdicts({ answer, label, unusable, probability }) {
  const rule = label ? `said ${SAID[label]}` : `gave no label (${unusable})`;
  return `said ${SAID[answer]}, the rule ${rule}${probability === null ? "" : `, the model ${percent(probability)}`}`;
}

export function undo({ name, url, before }) {
  // A long address loses its middle, because the host and the end are what tell pages apart.
  const letters = [...name];
  const short = letters.length > 90 ? `${letters.slice(0, 40).join("")}…${letters.slice(-49).join("")}` : name;
  const action = before ? `puts back “${SAID[before]}”` : "clears the answer";
  return [`Undo ${action} for `, Object.assign(address(short), { title: url })];
}

export function row(page) {
  const differs = page.differs ? `; the rule said ${SAID[page.label]}` : "";
  const answer = page.answer ? SAID[page.answer] + differs : page.skipped ? "skipped" : "unanswered";
  const button = element("button", "",
    address(page.name),
    element("span", "quiet", `+${count(page.new_words, "word")}, +${count(page.new_links, "link")}`),
    element("span", page.differs ? "alarm" : page.answer ? "" : "quiet", answer));
  button.value = page.number;
  return element("li", "", button);
}
