"""A labels file puts pages into groups, and labels those that have no rendered copy.

It is the CSV or TSV that `jsgate label --labels` takes. It needs `url` and at least one of `group`, `label` and
`file`. Unknown columns are ignored.

- `url`: the address that was asked for, or the one that it led to.
- `group`: a name that joins the sites of one owner. Letter case counts. A page without one takes the group of its
  site, if there is just one, or else its registrable domain.
- `label`: `render`, `static`, `redirect` or `blocked`. It is used only for a page with no rendered copy.
- `evidence`: what that label rests on, in your own words.
- `stack`: the page's framework, which is copied to the table.
- `batch`: a name for the set of pages that it was gathered with, which is copied to the table.
- `file`: the path of the static HTML file that has this URL, relative to the labels file.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from jsgate.datasets.labelling.captures import HTML_SUFFIXES, Capture
from jsgate.datasets.labelling.tables import LABELS
from jsgate.errors import InputError
from jsgate.features.html.sites import site_of
from jsgate.features.html.urls import is_url, normalise_url
from jsgate.files.delimited import read_records


@dataclass(frozen=True, slots=True)
class LabelsRow:
    """What the file says of one page; "" where it is silent."""

    url: str = ""
    group: str = ""
    label: str = ""
    evidence: str = ""
    stack: str = ""
    batch: str = ""


class LabelsFile:
    """Looks pages up in a labels CSV, or in none."""

    def __init__(self, path: Path | None = None) -> None:
        self._rows = _read_rows(path) if path else {}
        self._groups: defaultdict[str, set[str]] = defaultdict(set)
        for given in self._rows.values():
            if given.group and (site := site_of(page_key(given.url))):
                self._groups[site].add(given.group)
        self.unused = set(self._rows)
        """The addresses that no page has had so far."""

    def find(self, capture: Capture) -> LabelsRow:
        """A page with no group takes the one that its site has, so that the site stays on one side of a split."""
        given = self._row_of(capture)
        groups = self._groups.get(site_of(page_key(given.url or capture.url)), set())
        return replace(given, group=min(groups)) if len(groups) == 1 and not given.group else given

    def _row_of(self, capture: Capture) -> LabelsRow:
        """Find the row by the address that was asked for, or else by the one that it led to."""
        for key in map(page_key, [capture.url, *([capture.response.url] if capture.response else [])]):
            if key in self._rows:
                self.unused.discard(key)
                return self._rows[key]
        return LabelsRow()


def _read_rows(path: Path) -> dict[str, LabelsRow]:
    """The rows by `page_key`. A row whose `file` column names an HTML file is that file's."""
    labels: dict[str, LabelsRow] = {}
    for line, cells in read_records(path, "url"):
        if not cells.keys() & {"group", "label", "file"}:
            raise InputError(f"{path} needs a group, label or file column beside url")
        url, group, label, evidence, stack, batch, file = (
            cells.get(name, "") for name in ("url", "group", "label", "evidence", "stack", "batch", "file")
        )
        given = LabelsRow(url, group, label.lower(), evidence, stack, batch)
        if given.label and given.label not in LABELS:
            raise InputError(f"{path}: line {line}: the label {label!r} is none of {', '.join(LABELS)}")
        if file.lower().endswith(HTML_SUFFIXES):
            key = (path.parent / file.replace("\\", "/")).resolve().as_uri()
        elif is_url(url):
            key = page_key(url)
        else:
            raise InputError(f"{path}: line {line}: {url!r} is not a URL")
        if labels.setdefault(key, given) != given:
            raise InputError(f"{path}: line {line} contradicts an earlier line about {url or file}")
    return labels


def page_key(url: str) -> str:
    """One spelling of an address, so that `Example.com` finds `https://example.com/`.

    The fragment stays, since it may be all that tells two stored copies of a page apart.
    """
    address, mark, fragment = url.partition("#")
    return normalise_url(address) + mark + fragment if is_url(url) else url
