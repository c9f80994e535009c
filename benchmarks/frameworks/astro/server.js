import "./dist/server/entry.mjs";
