"""The list of sites that the ladder's benchmarks run on."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit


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
    rows = [line.split() for line in listing.read_text().splitlines() if line.strip()]
    return [Site(row[-1], "many" in row[-2:-1]) for row in rows]
