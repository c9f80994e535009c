import { Link, Outlet, Scripts } from "@remix-run/react";
import { departments, guides } from "../catalogue.js";

export default () => (
  <html lang="en">
    <head><meta charSet="utf-8" /><title>Fulmar Hardware</title></head>
    <body>
      <nav>{departments.map((name) => <Link key={name} to={`/shop/${name}`}>{name}</Link>)}</nav>
      <main><Outlet /></main>
      <footer>{guides.map((name) => <Link key={name} to={`/guides/${name}`}>{name}</Link>)}</footer>
      <Scripts />
    </body>
  </html>
);
