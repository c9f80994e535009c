import { defer } from "@remix-run/node";
import { Await, useLoaderData } from "@remix-run/react";
import { Suspense } from "react";
import { findProduct, prose, reviews } from "../../catalogue.js";

export const loader = ({ params: { slug } }) => defer({ ...findProduct(slug), late: reviews(slug) });

export default function Product() {
  const { slug, name, late } = useLoaderData();
  const quoted = (all) => all.map((review) => <blockquote key={review}>{review}</blockquote>);
  return <><h1>{name}</h1><p>{prose(slug, 6)}</p><h2>Reviews</h2><Suspense><Await resolve={late}>{quoted}</Await></Suspense></>;
}
