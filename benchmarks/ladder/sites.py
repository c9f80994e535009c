"""The list of sites that the ladder's benchmarks run on."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import click


class Site(NamedTuple):
    home: str
    many: bool
    """Whether it has enough pages for a crawl."""

    @property
    def name(self) -> str:
        """A name for its files."""
        return re.sub(r"[^\w.-]+", "_", self.home.partition("//")[2]).strip("_")


def host_of(url: str) -> str:
    return urlsplit(url).netloc.removeprefix("www.")


def read_sites(listing: Path) -> list[Site]:
    """Each line ends with `many` or `few` and then the home page. Earlier columns are ignored."""
    sites = []
    for number, line in enumerate(listing.read_text("utf-8-sig", "replace").splitlines(), 1):
        if not (row := line.split()):
            continue
        if row[-2:-1] not in (["many"], ["few"]) or not re.match("https?://", row[-1]):
            raise click.ClickException(f"line {number} of {listing} must end with `many` or `few` and a URL")
        sites.append(Site(row[-1], row[-2] == "many"))
    return sites
