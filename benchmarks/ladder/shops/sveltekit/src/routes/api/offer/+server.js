import { offer } from "$catalogue";
import { json } from "@sveltejs/kit";

export const GET = async ({ url }) => json(await offer(url.searchParams.get("slug")));
