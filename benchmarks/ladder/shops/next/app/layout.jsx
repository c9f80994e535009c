import Link from "next/link";
import { departments, guides } from "../catalogue.js";

export const metadata = { title: "Marram Stores" };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <header>
          <nav>
            <Link href="/">Marram Stores</Link>
            {departments.map((name) => <Link key={name} href={`/shop/${name}`}> {name}</Link>)}
          </nav>
        </header>
        <main>{children}</main>
        <footer>{guides.map((name) => <Link key={name} href={`/guides/${name}`}> {name}</Link>)}</footer>
      </body>
    </html>
  );
}
