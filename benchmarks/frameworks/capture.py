"""Builds small shops with real frameworks, serves them on loopback and stores their pages with `jsgate collect`.

    python benchmarks/frameworks/capture.py [--cache FOLDER] OUTPUT

Each shop has pages that the server sends whole, and pages with a part that comes late: streamed, in an island or
fetched by the browser. OUTPUT gets the captures and an index.csv for `jsgate label --labels`, in which a page's group
is its framework. We wrote these pages, so they suit training and tests but no headline. Needs npm, Chromium and Linux.
"""

import csv
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).parents[1] / "ladder"))
import built_sites

APPS = ("nuxt", "astro", "remix", "datatables")
"""The apps in this folder. The Next.js and SvelteKit shops are those of the ladder's benchmark."""
SHOP_PAGES = (
    "",
    "guides/about",
    "guides/care",
    "products/alder-kettle",
    "products/corrie-planter",
    "shop/kitchen",
    "shop/garden",
)
TABLE_PAGES = [f"{source}/{name}" for source in ("rows", "ajax", "array") for name in ("kitchen", "garden")]
NO_TELEMETRY = {"NUXT_TELEMETRY_DISABLED": "1", "ASTRO_TELEMETRY_DISABLED": "1"}


def build(cache: Path, name: str) -> Path:
    folder, done = cache / name, cache / f"{name}.built"
    if not done.exists():
        click.echo(f"Building {name}", err=True)
        shutil.copytree(Path(__file__).with_name(name), folder, dirs_exist_ok=True)
        shutil.copy(built_sites.SHOP_SOURCES / "catalogue.js", folder)
        built_sites.run("npm", "install", "--no-audit", "--no-fund", cwd=folder)
        built_sites.run("npm", "run", "--if-present", "build", cwd=folder)
        done.touch()
    return folder


@click.command(help=__doc__)
@built_sites.cache_option
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
def main(cache: Path, output: Path) -> None:
    os.environ.update(NO_TELEMETRY)
    with ExitStack() as servers:
        addresses = servers.enter_context(built_sites.serve(cache, built_sites.SHOPS))
        for number, name in enumerate(APPS, 31):
            host = f"127.0.0.{number}"
            addresses[name] = host, servers.enter_context(built_sites.serve_shop(build(cache, name), host))
        rows = [
            (f"http://{host}:{port}/{path}", name, name, "frameworks")
            for name, (host, port) in addresses.items()
            for path in (TABLE_PAGES if name == "datatables" else SHOP_PAGES)
        ]
        collect = [sys.executable, "-m", "jsgate", "collect", "-", "-o", output, "--overwrite", "--no-robots"]
        subprocess.run(collect, input="\n".join(url for url, *_ in rows), text=True, check=True)
    with (output / "index.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("url", "group", "stack", "batch"), *rows])


if __name__ == "__main__":
    main()
