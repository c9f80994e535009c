// What the engine lacks or does otherwise than Chromium, where that costs pages their content.

// Our jar makes the Cookie header, so it must hear of each cookie that a script writes.
const realFetch = fetch.bind(window);
const cookie = [Document, HTMLDocument]
  .map(({ prototype }) => ({ prototype, own: Object.getOwnPropertyDescriptor(prototype, "cookie") }))
  .findLast(({ own }) => own);
Object.defineProperty(cookie.prototype, "cookie", {
  ...cookie.own,
  set(text) {
    cookie.own.set.call(this, text);
    realFetch(COOKIE_URL, { method: "POST", body: String(text) }).catch(() => {});
  },
});

// The answer to a `no-cors` request cannot be read, so one to another origin is not worth sending.
window.fetch = (resource, options) => {
  const address = String(resource?.url ?? resource);
  const leaves = URL.canParse(address) && new URL(address).origin !== location.origin;
  return leaves && options?.mode === "no-cors" ? Promise.resolve(new Response()) : realFetch(resource, options);
};

// Scripts that are added with `async = false` must run in order, which the engine does only for deferred ones.
const scriptAsync = Object.getOwnPropertyDescriptor(HTMLScriptElement.prototype, "async");
watchCalls(scriptAsync, "set", (script, isAsync) => isAsync || (script.defer = true));
Object.defineProperty(HTMLScriptElement.prototype, "async", scriptAsync);

// A page may give these names to things of its own.
for (const name of ["CSS", "scheduler"]) Object.defineProperty(window, name, { value: window[name], writable: true });

// Pages ask this entry whether they were reloaded, and seldom check that it is there.
const entriesByType = performance.getEntriesByType.bind(performance);
const navigationEntry = { name: location.href, entryType: "navigation", type: "navigate", startTime: 0, duration: 0 };
performance.getEntriesByType = (type) => (type === "navigation" ? [navigationEntry] : entriesByType(type));

// No style sheet is downloaded, so each link gets an empty one. Scripts wait for it, or add their rules to it.
const linkedSheets = new WeakMap();
pretend(HTMLLinkElement.prototype, "sheet", function () {
  if (!this.isConnected || !/\bstylesheet\b/i.test(this.rel)) return null;
  if (!linkedSheets.has(this)) {
    linkedSheets.set(this, Object.defineProperty(new CSSStyleSheet(), "href", { value: this.href }));
  }
  return linkedSheets.get(this);
});
pretend(Document.prototype, "styleSheets", function () {
  return [...this.querySelectorAll("link,style")].flatMap(({ sheet }) => sheet ?? []);
});

// A script that sets up sound or drawing often builds the page next, so it must get past the first part.
// This stands for any object of those APIs: every property is there, and every call gives another.
const inert = () =>
  new Proxy(function () {}, {
    get(_, name) {
      if (name === Symbol.toPrimitive) return () => 0;
      if (name === Symbol.iterator) return () => [].values();
      return name === "then" || typeof name === "symbol" ? undefined : inert();
    },
    set: () => true,
    apply: inert,
    construct: inert,
  });
for (const name of ["Path2D", "AudioContext", "SpeechSynthesisUtterance", "KeyframeEffect"]) {
  window[name] ??= function () {
    return inert();
  };
}
for (const name of ["AnimationEvent", "TransitionEvent", "ClipboardEvent"]) window[name] ??= class extends Event {};
for (const name of ["StyleSheet", "MediaStream", "ImageBitmap", "MathMLElement", "HTMLFrameElement", "SVGRect"]) {
  window[name] ??= class {};
}
const silent = (members) => Object.assign(new EventTarget(), members);
window.speechSynthesis ??= silent({ getVoices: () => [], speak() {}, cancel() {}, pause() {}, resume() {} });
navigator.connection ??= silent({ effectiveType: "4g", saveData: false });
navigator.mimeTypes ??= [];
Document.prototype.execCommand ??= () => false;
Document.prototype.queryCommandSupported ??= () => false;
FontFaceSet.prototype.forEach ??= () => {};
HTMLSelectElement.prototype.item ??= function (index) {
  return this.options[index] ?? null;
};

// React's server components and other readers of streamed data split a stream in two.
ReadableStream.prototype.tee ??= function () {
  const [reader, outlets] = [this.getReader(), []];
  const branches = [0, 1].map(() => new ReadableStream({ start: (outlet) => void outlets.push(outlet) }));
  (async () => {
    for (let part; !(part = await reader.read()).done; ) outlets.forEach((outlet) => outlet.enqueue(part.value));
    outlets.forEach((outlet) => outlet.close());
  })().catch((error) => outlets.forEach((outlet) => outlet.error(error)));
  return branches;
};
