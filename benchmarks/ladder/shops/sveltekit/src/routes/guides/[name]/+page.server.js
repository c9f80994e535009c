import { prose } from "$catalogue";

export function load({ params: { name } }) {
  return { name, paragraphs: [1, 2, 3].map((number) => prose(`${name} ${number}`, 6)) };
}
