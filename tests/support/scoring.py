"""Runs `jsgate score` and reads what it writes."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager

from click.testing import CliRunner
from support.pages import ARTICLE, SHELL

from jsgate.cli.main import main
from jsgate.files.warc_writer import CaptureWriter


def score(*arguments, code=0, stdin=None):
    """Runs the command with no pause between requests, and in one process unless the test says otherwise."""
    workers = [] if "--scheduler" in arguments else ["--workers", "1"]
    result = CliRunner().invoke(
        main, ["score", "--delay", "0", *workers, *map(str, arguments)], stdin, catch_exceptions=False
    )
    assert result.exit_code == code, result.output
    return result


@contextmanager
def running_score(*arguments):
    command = [sys.executable, "-m", "jsgate", "score", "--delay", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def read_rows(path):
    """Reads only complete lines, since the file may still be growing."""
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def write_archive(path, count, name="a"):
    """Every fourth page is a shell, and the pages are spread over three sites. Returns their URLs."""
    urls = [f"https://www.{name}{number % 3}.example/{number}" for number in range(count)]
    with CaptureWriter(path) as writer:
        for number, url in enumerate(urls):
            body = ARTICLE if number % 4 else SHELL
            writer.write(url, body.encode(), headers=[("Content-Type", "text/html")])
    return urls


def add_held_page(site, path="/held"):
    """A page that answers only once the returned event is set."""
    release = threading.Event()
    site.routes[path] = lambda handler: release.wait(120) and handler.reply(ARTICLE)
    return site.url(path), release
