import { departments, guides } from "$catalogue";

export const load = () => ({ departments, guides });
