import { notFound } from "next/navigation";
import { Suspense } from "react";
import { findProduct, prose, reviews } from "../../../catalogue.js";
import { Offer } from "../../client.jsx";

async function Reviews({ slug }) {
  return (await reviews(slug)).map((review) => <blockquote key={review}>{review}</blockquote>);
}

export default async function Product({ params }) {
  const { slug, name } = findProduct((await params).slug) ?? notFound();
  return (
    <article>
      <h1>{name}</h1>
      <Offer slug={slug} />
      <p>{prose(slug, 9)}</p>
      <h2>Reviews</h2>
      <Suspense><Reviews slug={slug} /></Suspense>
    </article>
  );
}
