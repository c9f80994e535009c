import { Link } from "@remix-run/react";

export default ({ items }) => (
  <ul>{items.map(({ slug, name, teaser }) => <li key={slug}><Link to={`/products/${slug}`}>{name}</Link><p>{teaser}</p></li>)}</ul>
);
