"""Recorded sites, each page read and compared once, with models that have not seen the site."""

import csv
import pickle
import random
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from jsgate.datasets.labelling.captures import read_captures
from jsgate.features.content.diff import find_gain, verdict
from jsgate.features.copy import Copy
from jsgate.features.html.sites import site_of
from jsgate.model.bundle import Bundle
from jsgate.training.fitting import fit
from jsgate.training.reference import reference_rows

ORDERS = 5
MODELS = 3


class Pair(NamedTuple):
    """A page with its render."""

    url: str
    static: bytes | str
    rendered: bytes | str
    content_type: str | None
    label: str | None
    words: dict[str, float]
    """The passages that script added, with their new words."""
    links: frozenset[str]


@dataclass
class Site:
    group: str
    pages: list[Pair]
    """In the order of a crawl."""
    static_wordings: set[str]
    static_links: set[str]
    model: Bundle | None = None

    def in_order(self, order):
        """Order 0 is the recorded crawl's, and the others are shuffles."""
        return (
            random.Random(f"{self.group} {order}").sample(self.pages, len(self.pages))
            if order
            else self.pages
        )


def read_site(group, copies):
    """`copies` are each page's URL, static and rendered copy, content type, and failed requests."""
    site = Site(group, [], set(), set())
    for url, static, rendered, content_type, refused, missing in copies:
        copy = Copy(static, url, content_type)
        before = copy.content
        gain = find_gain(before, copy.after_render(rendered).content)
        label = verdict(gain.diff, refused=refused, missing=missing).label
        words = {passage.wording: passage.new_words for passage in gain.passages}
        links = frozenset(gain.links if gain.diff.new_links else ())
        site.pages.append(Pair(url, static, rendered, content_type, label, words, links))
        site.static_wordings.update(before.wordings.values())
        site.static_links.update(before.links)
    return site


def read_sites(folder):
    """A folder has `index.csv`, with a row for each page in crawl order, and the captures in `paired/`."""
    with (folder / "index.csv").open(newline="", encoding="utf-8") as index:
        rows = {row["url"]: row for row in csv.DictReader(index)}
    files = sorted({folder / "paired" / row["file"].rpartition("/")[2] for row in rows.values()})
    captures = {capture.url: capture for capture in read_captures(files) if capture.url in rows}
    groups = defaultdict(list)
    for url, row in rows.items():
        page = captures.get(url)
        if page and page.response and page.rendered is not None:
            body, content_type = page.response.body, page.response.content_type
            groups[row["group"]].append((url, body, page.rendered, content_type, page.refused, page.missing))
    return [read_site(group, copies) for group, copies in groups.items()]


def model_without(names):
    """A model fitted on the reference data less these groups and sites."""
    # A synthetic row's `stack` is the group that lent it its boilerplate.
    return fit(
        row
        for row in reference_rows()
        if names.isdisjoint({row.group, site_of(row.url), row.synthetic and row.stack})
    )


def give_models(sites):
    for fold in range(MODELS):
        unseen = sites[fold::MODELS]
        model = model_without(
            {site.group for site in unseen} | {site_of(page.url) for site in unseen for page in site.pages}
        )
        for site in unseen:
            site.model = model
    return sites


def load(folder, cache):
    if cache and cache.exists():
        return pickle.loads(cache.read_bytes())
    sites = give_models(read_sites(folder))
    if cache:
        cache.write_bytes(pickle.dumps(sites))
    return sites
