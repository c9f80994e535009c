"""Serves examples/site on loopback, prints the gate's decision for each page, then crawls it."""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

SITE = Path(__file__).parent / "site"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def jsgate(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "jsgate", *arguments, "--delay", "0"], check=True)


def main() -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}/"
        print("The gate's decision and reason for each page of the example site:\n", flush=True)
        jsgate("check", *(base + page.name for page in sorted(SITE.glob("*.*"))))
        print("\nA gated crawl of the same site:\n", flush=True)
        with TemporaryDirectory() as folder:
            # Site memory learns from each render as it ends, so one page at a time makes every run choose alike.
            jsgate("crawl", base + "index.html", "-o", folder, "--concurrency", "1")
        server.shutdown()


if __name__ == "__main__":
    main()
