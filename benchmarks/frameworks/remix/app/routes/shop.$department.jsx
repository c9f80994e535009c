import { useLoaderData } from "@remix-run/react";
import { listing, prose } from "../../catalogue.js";
import Cards from "../Cards.jsx";

export const loader = ({ params }) => ({ ...params, items: [] });
export const clientLoader = async ({ params }) => ({ ...params, ...(await listing(params.department, 1)) });
clientLoader.hydrate = true;

export default function Department() {
  const { department, items } = useLoaderData();
  return <><h1>For the {department}</h1><p>{prose(department, 6)}</p><Cards items={items} /></>;
}
