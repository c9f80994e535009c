import { prose } from "../../../catalogue.js";

export default async function Guide({ params }) {
  const { name } = await params;
  return (
    <article>
      <h1>{name}</h1>
      {[1, 2, 3].map((number) => <p key={number}>{prose(`${name} ${number}`, 6)}</p>)}
    </article>
  );
}
