"""Builds a small web of real software from Debian, PyPI and npm packages, and serves it on loopback.

    python benchmarks/real_web.py [--cache FOLDER]

Prints each site's address and serves until Ctrl-C. Building needs apt-get, npm and uv, and installs
nothing outside the folder. The wiki needs PHP (Debian's php-cli and php-xml). Linux only.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import click

# Whatever a page asks for, the browser may get it from that page's own server only.
OWN_HOST_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"

DOCSIFY_PAGE = """<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Pino</title>
<link rel="stylesheet" href="vue.css"></head><body><div id="app"></div><script>
window.$docsify = {name: "Pino", loadSidebar: "sidebar.md", alias: {"/.*/sidebar.md": "/sidebar.md"}, subMaxLevel: 2}
</script><script src="docsify.min.js"></script></body></html>"""


def run(*command: str | Path, cwd: Path) -> None:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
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
    tool = ("uv", "tool", "run", "--with", "mkdocs-material==9.5.44", "mkdocs==1.6.1")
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


def build_dokuwiki(work: Path, site: Path) -> None:
    """Debian's copy expects to be installed, so its paths are pointed into the folder."""
    root = site.with_name("dokuwiki-root")
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    unpack_debian(root, "dokuwiki", "php-geshi", "libjs-jquery", "libjs-jquery-ui", "libjs-jquery-cookie")
    (root / "usr/share/php/phpseclib").unlink()  # A dangling link, where the next package has a folder.
    unpack_debian(root, "php-phpseclib")
    for path in list(root.rglob("*")):
        if path.is_symlink() and (target := path.readlink()).is_absolute():
            path.unlink()
            path.symlink_to(f"{root}{target}")
        elif path.suffix == ".php" and path.is_file():
            moved = re.sub(rb"(?<=['\"])(?=/(?:usr/share|etc|var/lib)/)", bytes(root), path.read_bytes())
            path.write_bytes(moved)
    (root / "etc/dokuwiki/local.php").write_text(
        "<?php $conf['updatecheck'] = 0; $conf['disableactions'] = 'edit';"
    )
    (root / "etc/dokuwiki/preload.php").write_text(
        f'<?php header("Content-Security-Policy: {OWN_HOST_ONLY}");'
    )
    pages = root / "var/lib/dokuwiki/data/pages"
    shutil.copy(pages / "wiki/welcome.txt", pages / "start.txt")
    syntax = pages / "wiki/syntax.txt"  # It embeds a feed, which the server would fetch from outside.
    syntax.write_text(re.sub(r"\{\{rss>.*?\}\}", "", syntax.read_text()))
    site.symlink_to(root / "usr/share/dokuwiki")


class SiteRecipe(NamedTuple):
    build: Callable[[Path, Path], None]
    paths: str
    """A pattern for the paths that a benchmark crawls, which keeps the web small."""


SITES = {
    "sphinx": SiteRecipe(build_sphinx, r"(?:(?:tutorial|faq|using)/[\w-]+\.html|search\.html)?"),
    "doxygen": SiteRecipe(build_doxygen, r"(?:(?!struct|functions|globals_)\w+\.html)?"),
    "mkdocs": SiteRecipe(build_mkdocs, r"(?:(?:using|configuring)-npm/[\w-]+/)?"),
    "docsify": SiteRecipe(build_docsify, r"(?:#/docs/[\w-]+)?"),
    "vitepress": SiteRecipe(build_vitepress, r"(?:[\w-]+\.html)?"),
    "dokuwiki": SiteRecipe(
        build_dokuwiki, r"(?:doku\.php\?id=(?:start|wiki:\w+)(?:&do=(?:index|recent|revisions|backlink))?)?"
    ),
}


def build(cache: Path) -> None:
    for name, site in SITES.items():
        work, done = cache / f"{name}-work", cache / f"{name}.built"
        if not done.exists():
            click.echo(f"Building {name}", err=True)
            for unfinished in (work, cache / name):
                shutil.rmtree(unfinished, ignore_errors=True)
            work.mkdir(parents=True)
            site.build(work, cache / name)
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
def serve_php(folder: Path, host: str) -> Iterator[int]:
    with socket.create_server((host, 0)) as probe:
        port = probe.getsockname()[1]
    command = ["php", "-q", "-d", "opcache.enable_cli=1", "-S", f"{host}:{port}", "-t", folder]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as php:
        try:
            while php.poll() is None:
                with suppress(OSError), socket.create_connection((host, port)):
                    break
                time.sleep(0.05)
            yield port
        finally:
            php.terminate()


@contextmanager
def serve(cache: Path) -> Iterator[dict[str, str]]:
    """Each site's address by name. Each has a loopback address of its own, and so is a site of its own."""
    if not shutil.which("php"):
        raise click.ClickException("the wiki needs PHP: apt-get install php-cli php-xml")
    build(cache)
    with ExitStack() as servers:
        addresses = {}
        for number, name in enumerate(SITES, 11):
            host, server = f"127.0.0.{number}", serve_php if name == "dokuwiki" else serve_files
            addresses[name] = f"http://{host}:{servers.enter_context(server(cache / name, host))}/"
        yield addresses


cache_option = click.option(
    "--cache",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "jsgate-real-web"),
    help="Where the sites are built and kept.",
)


@click.command(help=__doc__)
@cache_option
def main(cache: Path) -> None:
    with serve(cache) as addresses:
        for name, address in addresses.items():
            click.echo(f"{name:10} {address}")
        threading.Event().wait()


if __name__ == "__main__":
    main()
