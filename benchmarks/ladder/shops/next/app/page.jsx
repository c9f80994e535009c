import { Suspense } from "react";
import { featured, prose } from "../catalogue.js";
import { Cards } from "./client.jsx";

export const dynamic = "force-dynamic";

async function Featured() {
  return <Cards items={await featured()} />;
}

export default function Home() {
  return (
    <>
      <h1>Tools for house and garden</h1>
      <p>{prose("home", 10)}</p>
      <h2>This week</h2>
      <Suspense><Featured /></Suspense>
    </>
  );
}
