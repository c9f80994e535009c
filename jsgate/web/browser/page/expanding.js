// Presses "load more" and "show all", and opens tabs and empty folds. It never submits a form, follows a link
// or touches a consent banner.

const ASKS_FOR_MORE = new RegExp(
  [
    /^(load|show|see|view|read|display|expand|reveal)( \S+){0,2} (more|all|older|earlier|rest|remaining|full)\b/,
    /^(\d+ )?(more|older) (results|items|posts|stories|articles|products|comments|reviews|replies|entries)\b/,
    /^(\d+ )?more$|^(load|show) (the )?next\b|^expand$/,
    /^(mehr|weitere|alle|meer|alles)( \S+){0,2} (laden|anzeigen|zeigen|ansehen|lesen|tonen|weergeven)\b/,
    /^(zeige|lade|toon|laad|bekijk|visa|vis) (mehr|alle|meer|alles|fler|mer|flere|alla)\b/,
    /^(voir|afficher|charger|en voir|lire) (plus|tout|tous|toutes|davantage|la suite)\b|^tout (voir|afficher)/,
    /^(ver|cargar|mostrar|carregar|leer) (más|mais|tod[oa]s?|tudo)\b|^(mostra|carica|vedi) (altr|tutt|di più)/,
    /^(pokaż|załaduj|zobacz) (więcej|wszystk)|^(показать|загрузить) (ещ[её]|больше|вс[её])|^daha fazla/,
    /^(もっと(見る|読む|表示)|さらに(表示|読み込む)|すべて(表示|見る)|(加载|查看|显示|載入|顯示)(更多|全部)|더 ?보기)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "i",
);
const NAMED_MORE = /(load|show|view|see)[-_]?(more|all)(?![a-z])/i;
const NAMED_TAB = /(^|[-_ ])tab([-_]*(button|btn|link|item)s?)?( |$)/i;
const NAMED_TABS = /(^|[-_ ])(tabs|tab[-_]*(list|bar|nav|buttons))( |$)/i;
const MARKED_TAB = "[role=tab],[data-tab],[data-toggle=tab],[data-bs-toggle=tab],[data-bs-toggle=pill]";
const CONTROLS = `button,a,input[type=button],[role=button],[onclick],[class*=more i],[id*=more i],${MARKED_TAB}`;
const FOLDED = ":is(button:not([role]),[role=button])[aria-expanded=false]";
const OUT_OF_BOUNDS = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true],[role=banner],[role=menu]";
const CONSENT = /cookie|consent|gdpr|onetrust|didomi|usercentrics|privacy|datenschutz|(^|[^a-z])cmp/i;
const AGREES = /accept|agree|allow|reject|decline|got it|^ok|akzept|zustimm|acept|accett|aceit|akkoord/i;
const MOST_IDLE_PRESSES = 3;

const pressedInVain = new WeakSet();
const idlePresses = new Map(); // By label, since a page may draw its buttons anew after each press.
const tabGroups = new Map();
const folds = new Map(); // By the button that opened it, what a folded section held.
let guards = null;
let beforePress = null;

const nameOf = (element) => `${element.id} ${element.getAttribute("class") ?? ""}`;
const labelOf = (element) => {
  const label = element.textContent.trim() || element.value || element.ariaLabel || "";
  return String(label).replace(/\s+/g, " ").replace(/^[^\p{L}\d]+|[^\p{L}\d]+$/gu, "");
};

function isInConsentBanner(control) {
  for (let box = control; box instanceof Element && box !== document.body; box = parentOf(box)) {
    if (box.matches("main") || box.querySelector("main,h1")) return false;
    const speaksOfConsent = CONSENT.test(box.textContent) && box.textContent.length < 15 * SHORT_TEXT;
    const asks = () => [...box.querySelectorAll("button,a")].some((each) => AGREES.test(labelOf(each)));
    if (/consent|gdpr|cookie.?(banner|bar|notice)/i.test(nameOf(box))) return true;
    if ((speaksOfConsent || CONSENT.test(nameOf(box))) && asks()) return true;
    if (speaksOfConsent && getComputedStyle(box).position === "fixed") return true;
  }
  return false;
}

function mayPress(control) {
  const link = control.closest("a[href]") ?? control.querySelector("a[href]");
  const button = control.closest("button,input") ?? control.querySelector("button,input");
  return (
    control.checkVisibility({ visibilityProperty: true }) &&
    !control.matches(":disabled,[aria-disabled=true],[aria-haspopup]:not([aria-haspopup=false])") &&
    (!link || /^(#(?![/!].)|javascript:)/i.test(link.getAttribute("href"))) &&
    !(button?.form && button.type !== "button") &&
    !control.closest(OUT_OF_BOUNDS) &&
    !isInConsentBanner(control)
  );
}

function asksForMore(control) {
  const label = labelOf(control);
  if (label.length > LONG_TEXT + 20 || control.ariaExpanded === "true" || pressedInVain.has(control)) return false;
  if ((idlePresses.get(label) ?? 0) >= MOST_IDLE_PRESSES || control.querySelector(CONTROLS)?.matches("a,button")) {
    return false;
  }
  const isNamed = NAMED_MORE.test(nameOf(control)) && !/\b(less|fewer|hide|collapse)\b/i.test(label);
  const isFurniture = control.closest("nav,header,footer") && !control.closest("main,article,section");
  return (ASKS_FOR_MORE.test(label) || isNamed) && !isFurniture && mayPress(control);
}

// Each group of tabs on the page. Groups are known by their labels, since a page may draw them anew.
function findTabGroups() {
  const rowOf = (tab) => tab.closest("[role=tablist]") ?? parentOf(tab.matches("li > *") ? parentOf(tab) : tab);
  const isTab = (control) =>
    control.matches(MARKED_TAB) ||
    (control.matches("button,a") && (NAMED_TAB.test(nameOf(control)) || NAMED_TABS.test(nameOf(rowOf(control)))));
  const candidates = everywhere(CONTROLS).filter((each) => isTab(each) && labelOf(each).length <= 2 * LONG_TEXT);
  const found = new Map();
  for (const tabs of Map.groupBy(candidates, rowOf).values()) {
    if (tabs.length < 2) continue;
    let key = tabs.map((tab) => labelOf(tab).replace(/\d/g, "")).join("|");
    while (found.has(key)) key += "+";
    if (!tabGroups.has(key)) tabGroups.set(key, { opened: new Set(), panels: new Map(), current: 0 });
    const group = Object.assign(tabGroups.get(key), { tabs });
    const isSelected = (tab) => tab.ariaSelected === "true" || /active|selected|current/i.test(nameOf(tab));
    const selected = tabs.filter(isSelected);
    if (selected.length === 1 && !group.opened.size) group.current = tabs.indexOf(selected[0]);
    else if (selected[0]?.ariaSelected === "true") group.current = tabs.indexOf(selected[0]);
    found.set(key, group);
  }
  return [...found.values()];
}

// The panel that shows now: the one that the tab names, or else the first that follows the tabs.
function panelOf({ tabs, current }) {
  const tab = tabs[current] ?? tabs[0];
  const named = tab.getRootNode().getElementById(tab.getAttribute("aria-controls"));
  if (named?.checkVisibility()) return named;
  const following = [];
  for (let node = tabs.at(-1), level = 0; node instanceof Element && level < 4; node = parentOf(node), level++) {
    for (let next = node.nextElementSibling; next; next = next.nextElementSibling) following.push(next);
  }
  const marked = following.flatMap((each) => [each, ...each.querySelectorAll("[role=tabpanel]")]);
  const shows = (element) => element.checkVisibility() && textOf(element);
  return marked.find((each) => each.role === "tabpanel" && shows(each)) ?? following.find(shows);
}

// The section that a button folds: the one that it names, or else what follows the button or its heading.
const titleOf = (button) => button.closest("h2,h3,h4,h5,h6,dt") ?? button;
const foldOf = (button) =>
  button.getRootNode().getElementById(button.getAttribute("aria-controls")) ?? titleOf(button).nextElementSibling;

// Some frameworks make a folded section's content only while it is open.
function opensEmptyFold(button) {
  if (folds.has(button) || !labelOf(button) || button.closest("nav,header,footer,aside,form")) return false;
  return !foldOf(button)?.textContent.trim() && mayPress(button);
}

// Opening one section often empties the one before.
function keepFolds() {
  for (const [button, kept] of folds) {
    const fold = !kept && button.ariaExpanded === "true" && foldOf(button);
    if (fold && fold.textContent.trim()) folds.set(button, markupOf(fold));
  }
}

function textsIn(element, shownOnly) {
  const texts = new Set();
  for (const root of [element, rootOf(element), ...shadowRoots(element)].filter(Boolean)) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      if (!shownOnly || parentOf(node).checkVisibility()) texts.add(node.data.trim());
    }
  }
  return texts;
}

function nextControl() {
  if (lastMove?.pressed && !lastMove.gained && !lastMove.judged) {
    lastMove.judged = true;
    pressedInVain.add(lastMove.pressed);
    idlePresses.set(lastMove.label, (idlePresses.get(lastMove.label) ?? 0) + 1);
  }
  const element = everywhere(CONTROLS).find(asksForMore);
  if (element || !rested) return element && { element };
  const fold = everywhere(FOLDED).find(opensEmptyFold);
  if (fold) return { element: fold, isFold: true };
  // From the end, so that tabs inside a panel are opened before that panel goes.
  for (const group of findTabGroups().reverse()) {
    const isNew = (tab, index) => index !== group.current && !group.opened.has(index) && mayPress(tab);
    const index = group.tabs.findIndex(isNew);
    if (index >= 0) return { element: group.tabs[index], group, index };
  }
  return null;
}

// Whatever a control's script does, the browser stays on this page and sends no form.
function raiseGuards() {
  if (guards) return;
  guards = new AbortController();
  const options = { capture: true, signal: guards.signal };
  const { submit } = HTMLFormElement.prototype;
  HTMLFormElement.prototype.submit = () => {};
  guards.signal.onabort = () => (HTMLFormElement.prototype.submit = submit);
  addEventListener("submit", (event) => (event.preventDefault(), event.stopImmediatePropagation()), options);
  const onNavigation = (event) => {
    if (!event.destination.sameDocument) event.preventDefault();
    else if (beforePress && event.navigationType === "push") beforePress.navigated = true;
  };
  window.navigation?.addEventListener("navigate", onNavigation, options);
}

function lowerGuards() {
  guards?.abort();
  guards = null;
}

async function press({ element, group, index, isFold }, sizeLimit) {
  keepFolds();
  if (isFold) folds.set(element, "");
  beginMove(group ? {} : { pressed: element, label: labelOf(element) });
  beforePress = group ? null : { reading: read(sizeLimit), texts: textsIn(document.body, true) };
  raiseGuards();
  if (group) {
    for (const each of findTabGroups()) {
      const panel = panelOf(each);
      if (!panel) continue;
      const plan = makePlan();
      plan.set(panel, { blocks: plan.get(panel)?.blocks }); // Without the other panels around it.
      each.panels.set(each.current, { panel, html: markupOf(panel, plan), texts: textsIn(panel, true) });
      if (each === group) forget(panel);
    }
    group.opened.add(group.current).add(index);
    group.current = index;
    progress.amount = 0;
  }
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup"]) {
    element.dispatchEvent(new PointerEvent(type, { bubbles: true, composed: true, pointerType: "mouse" }));
  }
  element.click();
  await nextFrame();
}

// The page as it was before the last press, if that button turned out to be one of an app's links.
function earlierReading() {
  if (beforePress?.navigated && !beforePress.wandered) {
    const present = textsIn(document.body);
    const gone = [...beforePress.texts].filter((text) => !present.has(text));
    beforePress.wandered = gone.join("").length > [...beforePress.texts].join("").length / 4;
  }
  return beforePress?.wandered ? beforePress.reading : null;
}

// Adds to a plan of reading.js the panels that others have replaced, around the one that shows.
function planPanels(plan) {
  for (const [button, after] of folds) {
    const isEmptied = after && button.isConnected && !foldOf(button)?.textContent.trim();
    if (isEmptied) plan.set(titleOf(button), { ...plan.get(titleOf(button)), after });
  }
  for (const group of tabGroups.size ? findTabGroups() : []) {
    const shown = group.opened.size && (panelOf(group) ?? parentOf(group.tabs[0]));
    if (!shown) continue;
    const present = textsIn(parentOf(shown));
    const edit = { ...plan.get(shown), before: "", after: "" };
    for (const [index, { panel, html, texts }] of [...group.panels].sort(([one], [other]) => one - other)) {
      if (index === group.current || [...texts].every((text) => present.has(text))) continue;
      if (panel !== shown && panel.isConnected && !textOf(panel)) plan.set(panel, { instead: html });
      else edit[index < group.current ? "before" : "after"] += html;
    }
    plan.set(shown, edit);
  }
}

expander = { nextControl, press, earlierReading, lowerGuards, planPanels };
