import { listing, offer } from "../../../catalogue.js";

export async function GET(request, { params }) {
  const { slug, department, page } = Object.fromEntries(request.nextUrl.searchParams);
  return Response.json(await ((await params).kind === "offer" ? offer(slug) : listing(department, page)));
}
