// Notices when a page needs something that the engine lacks, so that the page can go on to Chromium.

const noteGap = () => (partial ??= "missing_feature");

// A missing API makes a script throw one of these. A page's own faults more often concern `null`, syntax or jQuery.
const LIKE_A_MISSING_API = /of undefined|(?<!^\$|^jQuery) is not (defined|a function|a constructor|iterable)/;

// Scripts often catch an error and only log it. Nobody reads the console, so nothing is formatted.
const loggedErrors = [];
for (const name of ["log", "info", "debug", "warn", "error", "trace", "table"]) {
  console[name] = (...given) => {
    const error = given.find((each) => each instanceof Error);
    if (error && loggedErrors.length < MOST_ERRORS) loggedErrors.push(String(error.message));
  };
}

// There is no WebGL, and a script that throws for want of it never comes to the rest of its work.
let errorsBeforeWebgl = Infinity;
watchCalls(HTMLCanvasElement.prototype, "getContext", (_, kind) => {
  if (/webgl/.test(kind)) errorsBeforeWebgl = Math.min(errorsBeforeWebgl, errors.length);
});

// The engine parses each piece of `document.write` by itself, which loses a tag in two pieces and a table's rows.
const SPLIT_MARKUP = /<[a-z][^<>]*$|^\s*<t[rdh]\b/i;
for (const name of ["write", "writeln"]) {
  watchCalls(Document.prototype, name, (_, ...pieces) => SPLIT_MARKUP.test(pieces.join("")) && noteGap());
}

// A frame gets an empty page here, so a script that takes its content from one of its own site finds nothing.
const isOwnAddress = (address) => address && URL.parse(address, document.baseURI)?.origin === location.origin;
for (const [{ prototype }, source] of [[HTMLIFrameElement, "src"], [HTMLObjectElement, "data"]]) {
  const own = Object.getOwnPropertyDescriptor(prototype, "contentDocument");
  pretend(prototype, "contentDocument", function () {
    if (isOwnAddress(this.getAttribute(source))) noteGap();
    return own?.get.call(this) ?? null;
  });
}

// Notes the gaps that show only at the end, and says whether an error looked like one.
function judgeGaps() {
  if (errors.slice(errorsBeforeWebgl).some((error) => /webgl|context|of null/i.test(error))) noteGap();
  // The engine has neither HTML imports nor custom elements that extend a built-in one.
  if (document.querySelector("link[rel=import], [is*='-']")) noteGap();
  return [...errors, ...loggedErrors].some((error) => LIKE_A_MISSING_API.test(error));
}
