fetch("notices.json")
  .then((response) => response.json())
  .then((notices) => {
    for (const { href, text } of notices) {
      const item = document.getElementById("news-list").appendChild(document.createElement("li"));
      item.append(Object.assign(document.createElement("a"), { href, text }));
    }
  });
