import { createRoot, hydrateRoot } from "react-dom/client";
import { createApp, createSSRApp, defineCustomElement } from "vue";

import { VueStory, pages } from "./apps.jsx";

customElements.define("orchard-story", defineCustomElement(VueStory));

const root = document.getElementById("root");
const { react, vue, server } = pages[location.pathname.split("/")[1]];
if (vue) (server ? createSSRApp : createApp)(vue).mount(root);
else if (server) hydrateRoot(root, react);
else createRoot(root).render(react);
