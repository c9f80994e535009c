"""Builds sites from real software in Debian, PyPI and npm packages, and serves them on loopback.

    python benchmarks/ladder/built_sites.py [--cache FOLDER] [NAME...]

Prints each site's address and serves until Ctrl-C. With no name it serves the two shops, whose sources are in
`shops/`. Building needs npm, and for some sites apt-get or uv. It installs nothing outside the folder. Linux only.
"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import click

SHOP_SOURCES = Path(__file__).with_name("shops")
NO_TELEMETRY = {"NEXT_TELEMETRY_DISABLED": "1"}
# Whatever a page asks for, the browser may get it from that page's own server only.
OWN_HOST_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"

DOCSIFY_PAGE = """<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Pino</title>
<link rel="stylesheet" href="vue.css"></head><body><div id="app"></div><script>
window.$docsify = {name: "Pino", loadSidebar: "sidebar.md", alias: {"/.*/sidebar.md": "/sidebar.md"}, subMaxLevel: 2}
</script><script src="docsify.min.js"></script></body></html>"""


def run(*command: str | Path, cwd: Path) -> None:
    done = subprocess.run(command, cwd=cwd, env=os.environ | NO_TELEMETRY, capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


def unpack_debian(folder: Path, *packages: str) -> None:
    run("apt-get", "download", *packages, cwd=folder)
    for archive in folder.glob("*.deb"):
        run("dpkg", "--extract", archive, ".", cwd=folder)
        archive.unlink()


def unpack_npm(folder: Path, package: str) -> Path:
    target = folder / package
    target.mkdir()
    run("npm", "pack", package, cwd=target)
    shutil.unpack_archive(next(target.glob("*.tgz")), target, filter="data")
    return target / "package"


def build_sphinx(work: Path, site: Path) -> None:
    unpack_debian(work, "python3.11-doc", "libjs-jquery", "libjs-underscore")
    shutil.copytree(work / "usr/share/doc/python3.11/html", site)


def build_doxygen(work: Path, site: Path) -> None:
    unpack_debian(work, "libyaml-doc")
    shutil.copytree(work / "usr/share/doc/libyaml-dev/html", site)


def build_mkdocs(work: Path, site: Path) -> None:
    manual = unpack_npm(work, "npm@10.9.0") / "docs/content"
    for part in ("using-npm", "configuring-npm"):
        shutil.copytree(manual / part, work / "docs" / part)
    shutil.copy(manual / "commands/npm.md", work / "docs/index.md")
    (work / "mkdocs.yml").write_text("site_name: npm\ntheme: {name: material, font: false}\n")
    tool = (sys.executable, "-m", "uv", "tool", "run", "--with", "mkdocs-material==9.5.44", "mkdocs==1.6.1")
    run(*tool, "build", "--site-dir", site, cwd=work)


def build_docsify(work: Path, site: Path) -> None:
    """Thirteen documents: Pino's README and its manual, less the page of benchmarks."""
    pino, docsify = unpack_npm(work, "pino@9.5.0"), unpack_npm(work, "docsify@4.13.1")
    shutil.copytree(pino / "docs", site / "docs", ignore=shutil.ignore_patterns("benchmarks.md"))
    for page in (pino / "README.md", pino / "docsify/sidebar.md"):
        (site / page.name).write_text(re.sub(r".*benchmarks\.md.*\n", "", page.read_text()))
    for asset in ("lib/docsify.min.js", "lib/themes/vue.css"):
        shutil.copy(docsify / asset, site)
    (site / "index.html").write_text(DOCSIFY_PAGE)


def build_vitepress(work: Path, site: Path) -> None:
    guides = unpack_npm(work, "fastify@5.1.0") / "docs/Guides"
    docs = shutil.copytree(guides, work / "docs")
    (docs / "Index.md").rename(docs / "index.md")
    sidebar = [{"text": page.stem, "link": f"/{page.stem}"} for page in sorted(docs.glob("[A-Z]*.md"))]
    config = {"title": "Fastify", "ignoreDeadLinks": True, "themeConfig": {"sidebar": sidebar}}
    (docs / ".vitepress").mkdir()
    (docs / ".vitepress/config.mjs").write_text(f"export default {json.dumps(config)}")
    run("npm", "install", "--prefix", ".", "--no-audit", "--no-fund", "vitepress@1.6.4", cwd=work)
    run("node_modules/.bin/vitepress", "build", "docs", "--outDir", site, cwd=work)


def build_shop(name: str, work: Path) -> None:
    shutil.copytree(SHOP_SOURCES / name, work, dirs_exist_ok=True)
    shutil.copy(SHOP_SOURCES / "catalogue.js", work)
    run("npm", "install", "--no-audit", "--no-fund", cwd=work)
    run("npm", "run", "build", cwd=work)


def build_next(work: Path, site: Path) -> None:
    build_shop("next", work)
    shutil.copytree(work / ".next/standalone", site)
    shutil.copytree(work / ".next/static", site / ".next/static")


def build_sveltekit(work: Path, site: Path) -> None:
    build_shop("sveltekit", work)
    shutil.copytree(work / "build", site)
    shutil.copy(work / "package.json", site)
    (site / "index.js").rename(site / "server.js")


SHOPS = {"next": build_next, "sveltekit": build_sveltekit}
MANUALS = {
    "sphinx": build_sphinx,
    "doxygen": build_doxygen,
    "mkdocs": build_mkdocs,
    "docsify": build_docsify,
    "vitepress": build_vitepress,
}
BUILDERS = SHOPS | MANUALS


def build(cache: Path, name: str) -> None:
    work, done = cache / f"{name}-work", cache / f"{name}.built"
    if done.exists():
        return
    click.echo(f"Building {name}", err=True)
    for unfinished in (work, cache / name):
        shutil.rmtree(unfinished, ignore_errors=True)
    work.mkdir(parents=True)
    BUILDERS[name](work, cache / name)
    shutil.rmtree(work)
    done.touch()


class StaticHandler(SimpleHTTPRequestHandler):
    """Keeps connections open and sends Last-Modified, as a stock web server does."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def end_headers(self) -> None:
        self.send_header("Content-Security-Policy", OWN_HOST_ONLY)
        super().end_headers()

    def log_message(self, *args: object) -> None:
        pass


@contextmanager
def serve_files(folder: Path, host: str) -> Iterator[int]:
    with ThreadingHTTPServer((host, 0), partial(StaticHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@contextmanager
def serve_shop(folder: Path, host: str) -> Iterator[int]:
    with socket.create_server((host, 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | NO_TELEMETRY | {"HOST": host, "HOSTNAME": host, "PORT": str(port)}
    command = ["node", "server.js"]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as node:
        try:
            while node.poll() is None:
                with suppress(OSError), socket.create_connection((host, port)):
                    break
                time.sleep(0.05)
            yield port
        finally:
            node.kill()


@contextmanager
def serve(cache: Path, names: Iterable[str]) -> Iterator[dict[str, tuple[str, int]]]:
    """Each site's host and port by name. Each has a loopback address of its own, and so is a site of its own."""
    with ExitStack() as servers:
        addresses = {}
        for name in names:
            build(cache, name)
            host = f"127.0.0.{11 + list(BUILDERS).index(name)}"
            server = serve_shop if name in SHOPS else serve_files
            addresses[name] = host, servers.enter_context(server(cache / name, host))
        yield addresses


cache_option = click.option(
    "--cache",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "jsgate-built-sites"),
    help="Where the sites are built and kept.",
)


@click.command(help=__doc__)
@cache_option
@click.argument("names", nargs=-1, type=click.Choice(list(BUILDERS)))
def main(cache: Path, names: tuple[str, ...]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with serve(cache, names or SHOPS) as addresses:
        for name, (host, port) in addresses.items():
            click.echo(f"{name:10} http://{host}:{port}/")
        threading.Event().wait()


if __name__ == "__main__":
    main()
