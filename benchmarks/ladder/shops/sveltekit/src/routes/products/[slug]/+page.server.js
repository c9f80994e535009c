import { findProduct, prose, reviews } from "$catalogue";
import { error } from "@sveltejs/kit";

export function load({ params }) {
  const { slug, name } = findProduct(params.slug) ?? error(404);
  return { slug, name, description: prose(slug, 9), reviews: reviews(slug) };
}
