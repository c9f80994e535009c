import fcntl
import json
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def run(*command, **options):
    return subprocess.run(command, cwd=HERE, check=True, stdout=subprocess.PIPE, **options).stdout


def bundle(entry, *flags):
    production = '--define:process.env.NODE_ENV="production"'
    return run(
        "node_modules/.bin/esbuild", entry, "--bundle", "--minify", "--jsx=automatic", production, *flags
    )


@pytest.fixture(scope="session")
def serve_apps():
    """Builds the React and Vue pages. Gives a function that puts them on a site and returns their URLs."""
    with (HERE / "package.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Another pytest worker may be installing.
        if not (HERE / "node_modules/.bin/esbuild").exists():
            run("npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--no-update-notifier")
    script = bundle("client.jsx")
    built = json.loads(run("node", "--input-type=commonjs", input=bundle("server.jsx", "--platform=node")))

    def serve(site):
        site.add("/assets/app.js", script, content_type="text/javascript")
        site.add("/story.json", json.dumps(built["story"]), content_type="application/json")
        urls = {}
        for name, markup in built["markup"].items():
            charset = "windows-1251" if name == "legacy-charset" else "utf-8"
            html = (
                f'<!doctype html><meta charset="{charset}"><title>Orchard</title>'
                f'<script defer src="/assets/app.js"></script><div id="root">{markup}</div>'
            )
            urls[name] = site.add(f"/{name}", html.encode(charset), content_type="text/html")
        return urls

    return serve
