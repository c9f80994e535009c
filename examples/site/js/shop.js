for (const { name, text } of JSON.parse(document.getElementById("shop-state").textContent)) {
  const product = Object.assign(document.createElement("p"), { textContent: `${name}: ${text}` });
  document.getElementById("app").append(product);
}
