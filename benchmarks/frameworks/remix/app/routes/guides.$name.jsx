import { useParams } from "@remix-run/react";
import { prose } from "../../catalogue.js";

export default function Guide() {
  const { name } = useParams();
  return <><h1>{name}</h1><p>{prose(name, 12)}</p></>;
}
