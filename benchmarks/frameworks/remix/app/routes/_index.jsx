import { useLoaderData } from "@remix-run/react";
import { featured } from "../../catalogue.js";
import Cards from "../Cards.jsx";

export const loader = () => featured();
export default () => <><h1>This week</h1><Cards items={useLoaderData()} /></>;
