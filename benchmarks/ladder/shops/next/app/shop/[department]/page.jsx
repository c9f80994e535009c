import { prose } from "../../../catalogue.js";
import { Listing } from "../../client.jsx";

export default async function Department({ params, searchParams }) {
  const [{ department }, { page = "1" }] = await Promise.all([params, searchParams]);
  return (
    <>
      <h1>For the {department}</h1>
      <p>{prose(department, 8)}</p>
      <Listing department={department} page={page} />
    </>
  );
}
