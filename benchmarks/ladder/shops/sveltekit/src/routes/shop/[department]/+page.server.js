import { listing, prose } from "$catalogue";

export function load({ params: { department }, url }) {
  const page = url.searchParams.get("page") ?? 1;
  return { department, introduction: prose(department, 8), listing: listing(department, page) };
}
