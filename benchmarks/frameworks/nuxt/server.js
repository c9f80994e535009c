import "./.output/server/index.mjs";
