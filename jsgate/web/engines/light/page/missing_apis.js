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

// Nobody reads the console, and the engine would format every message.
for (const name of ["log", "info", "debug", "warn", "error", "trace", "table"]) console[name] = () => {};
