"""What a crawl's renders found and cost, against rendering every page."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple


class Crawl(NamedTuple):
    """The URLs of one site that were rendered."""

    first_sight: set[str]
    in_the_end: set[str]
    """After the second look."""


@dataclass(frozen=True)
class Score:
    found: float
    """The share of render pages that were rendered at first sight."""
    wasted: float
    """The share of static pages that were rendered, at first sight or later."""
    renders: float
    """The share of all pages that were."""
    text: float
    links: float
    """With `text`, the share of what only script gives on render pages that was got, as a mean over sites."""

    def __str__(self):
        return "".join(f"{share:10.1%}" for share in vars(self).values())


HEADINGS = "".join(f"{name:>10}" for name in ("found", "wasted", "renders", "text", "links"))


def score(crawls):
    """`crawls` are pairs of a site and a crawl of it."""
    found, wasted, renders, text, links = [], [], [], [], []
    for site, crawl in crawls:
        needing = [page for page in site.pages if page.label == "render"]
        rendered = [page for page in site.pages if page.url in crawl.in_the_end]
        found += [page.url in crawl.first_sight for page in needing]
        wasted += [page.url in crawl.in_the_end for page in site.pages if page.label == "static"]
        renders += [page.url in crawl.in_the_end for page in site.pages]
        got = _text(site, rendered)
        text += _share(_text(site, needing), got)
        links += _share(_links(site, needing), _links(site, rendered))
    return Score(*(fmean(shares or [0]) for shares in (found, wasted, renders, text, links)))


def _text(site, pages):
    """Each distinct passage that script added and no static page of the site has, with its new words."""
    return {
        wording: words
        for page in pages
        for wording, words in page.words.items()
        if wording not in site.static_wordings
    }


def _links(site, pages):
    return {link: 1 for page in pages for link in page.links - site.static_links}


def _share(whole, got):
    """Empty where there was nothing to get."""
    return [sum(size for piece, size in whole.items() if piece in got) / sum(whole.values())] if whole else []
