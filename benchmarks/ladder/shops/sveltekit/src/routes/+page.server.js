import { featured, prose } from "$catalogue";

// SvelteKit streams a promise that is returned without being awaited.
export const load = () => ({ introduction: prose("home", 10), featured: featured() });
