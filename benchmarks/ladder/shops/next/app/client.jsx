"use client";

import Link from "next/link";
import { useEffect, useState } from "react";

function useJson(url) {
  const [data, setData] = useState(null);
  useEffect(() => {
    fetch(url).then((response) => response.json()).then(setData);
  }, [url]);
  return data;
}

export function Offer({ slug }) {
  const offer = useJson(`/api/offer?slug=${slug}`);
  return <p className="offer">{offer && `${offer.price}, ${offer.stock}`}</p>;
}

export function Cards({ items }) {
  return (
    <ul>
      {items.map(({ slug, name, teaser }) => (
        <li key={slug}>
          <h3><Link href={`/products/${slug}`}>{name}</Link></h3>
          <p>{teaser}</p>
          <Offer slug={slug} />
        </li>
      ))}
    </ul>
  );
}

export function Listing({ department, page }) {
  const listing = useJson(`/api/listing?department=${department}&page=${page}`);
  if (!listing) return <section />;
  return (
    <section>
      <Cards items={listing.items} />
      {listing.pages.map((number) => <Link key={number} href={`?page=${number}`}> Page {number}</Link>)}
    </section>
  );
}
