// Serves /rows/DEPARTMENT, whose table is in the HTML, and /ajax/ and /array/, whose tables have only a head.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { listing, prose } from "./catalogue.js";

const LIBRARIES = { "jquery.min.js": "jquery/dist", "dataTables.min.js": "datatables.net/js" };

async function answer(kind, name) {
  if (kind === "js") return ["text/javascript", readFileSync(`node_modules/${LIBRARIES[name]}/${name}`)];
  const data = (await listing(name, 1)).items.map((item) => [item.name, item.teaser]);
  if (kind === "data") return ["application/json", JSON.stringify({ data })];
  const options = { ajax: { ajax: `/data/${name}` }, array: { data } }[kind];
  const rows = options ? [] : data.map((cells) => `<tr><td>${cells.join("</td><td>")}</td></tr>`);
  return ["text/html", `<!doctype html><html lang="en"><meta charset="utf-8"><title>Stock</title>
    <h1>Stock for the ${name}</h1><p>${prose(name, 5)}</p>
    <table id="stock"><thead><tr><th>Item</th><th>Note</th></tr></thead>${rows.join("")}</table>
    ${Object.keys(LIBRARIES).map((file) => `<script src="/js/${file}"></script>`).join("")}
    <script>new DataTable("#stock", ${JSON.stringify(options ?? {})});</script></html>`];
}

createServer(async (request, response) => {
  const [type, body] = await answer(...request.url.split(/[/?]/).slice(1));
  response.writeHead(200, { "Content-Type": type }).end(body);
}).listen(process.env.PORT, process.env.HOST);
