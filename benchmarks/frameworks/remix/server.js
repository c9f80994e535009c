process.argv.push("build/server/index.js");
await import("@remix-run/serve/dist/cli.js");
