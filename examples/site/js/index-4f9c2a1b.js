document.getElementById("root").innerHTML = `
  <h1>Tide tables</h1>
  <p>High water is shortly after dawn today and again before dusk. The entrance dries around noon,
  so boats that draw more than a metre should wait outside until the middle of the afternoon.</p>
  <a href="index.html">Home</a>`;
