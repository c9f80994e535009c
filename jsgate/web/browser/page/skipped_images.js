// Skipping an image makes it fail, and many pages then swap in a placeholder or remove the item that it belongs to.
// So an image in the page is told that it has loaded, as it is in the light engine.
addEventListener(
  "error",
  (event) => {
    const image = event.target;
    if (image.localName !== "img" || !image.currentSrc.startsWith("http")) return;
    event.stopImmediatePropagation();
    image.dispatchEvent(new Event("load"));
  },
  true,
);
