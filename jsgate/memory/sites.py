"""Sites in the file, and what one process keeps at hand about those that it is deciding."""

import json
from collections import OrderedDict
from dataclasses import dataclass, field
from sqlite3 import Connection

from jsgate.memory import version_1
from jsgate.memory.evidence import MOST_KINDS, Evidence
from jsgate.memory.page_kinds import Kind, Sketch
from jsgate.memory.repeats import Owners

_MOST_AT_HAND = 2000
# This many remembered passages and links take the room of one kind of page.
_PIECES_PER_ENTRY = 25
# Until about this many sites say otherwise, a site's first page is taken to have more behind it.
_SITES_ASSUMED_LONG = 50


def load(db: Connection, site: int) -> Evidence:
    if row := db.execute("SELECT evidence FROM sites WHERE key = ?", (site,)).fetchone():
        return Evidence.from_json(row["evidence"])
    rendered, needed = version_1.counts(db, site) or (0, 0)
    return Evidence(rendered=rendered, needed=needed)


def load_owners(db: Connection, site: int) -> Owners:
    row = db.execute("SELECT owners FROM sites WHERE key = ?", (site,)).fetchone()
    return dict(json.loads(row["owners"])) if row else {}


def save(db: Connection, site: int, evidence: Evidence, owners: Owners, max_entries: int) -> int:
    """Returns the site's new revision. The sites rendered least recently make room for it."""
    entries = 1 + len(evidence.kinds) + len(owners) // _PIECES_PER_ENTRY
    _remove(db, site)
    db.execute("UPDATE totals SET clock = clock + 1, entries = entries + ?", (entries,))
    while db.execute("SELECT entries FROM totals").fetchone()[0] > max_entries:
        db.execute("DELETE FROM version_1_renders")
        if not (oldest := db.execute("SELECT key FROM sites ORDER BY revision LIMIT 1").fetchone()):
            break
        _remove(db, oldest["key"])
    revision: int = db.execute("SELECT clock FROM totals").fetchone()[0]
    pieces = json.dumps(list(owners.items()), separators=(",", ":"))
    db.execute(
        "INSERT INTO sites VALUES (?, ?, ?, ?, ?)", (site, revision, entries, evidence.to_json(), pieces)
    )
    return revision


def _remove(db: Connection, site: int) -> None:
    db.execute(
        "UPDATE totals SET entries = entries - (SELECT total(entries) FROM sites WHERE key = ?)", (site,)
    )
    db.execute("DELETE FROM sites WHERE key = ?", (site,))


@dataclass(slots=True)
class SiteAtHand:
    evidence: Evidence = field(default_factory=Evidence)
    revision: tuple[int, int | None] | None = None
    """The connection and the revision that `evidence` was read at."""
    in_version_1: bool = False
    pages: int = 0
    waiting: dict[Kind, int] = field(default_factory=dict)
    """For each kind of page, how many were decided since one was last rendered."""

    def count_waiting(self, kind: Kind) -> None:
        self.waiting[kind] = self.waiting.pop(kind, 0) + 1
        if len(self.waiting) > MOST_KINDS:
            del self.waiting[next(iter(self.waiting))]


class SitesAtHand:
    """The most recently used sites. Its counts only time the checks, so workers need not share them."""

    def __init__(self) -> None:
        self._sites: OrderedDict[int, SiteAtHand] = OrderedDict()
        self._begun = self._continued = _SITES_ASSUMED_LONG

    def get(self, key: int) -> SiteAtHand:
        if site := self._sites.get(key):
            self._sites.move_to_end(key)
            return site
        if len(self._sites) >= _MOST_AT_HAND:
            self._sites.popitem(last=False)
        return self._sites.setdefault(key, SiteAtHand())

    def count_page(self, site: SiteAtHand) -> None:
        site.pages += 1
        self._begun += site.pages == 1
        self._continued += site.pages == 2

    def waiting(self, site: SiteAtHand, page: Sketch) -> int:
        """The pages of this kind since its last render.

        In a crawl that takes one page from most sites, a site's first page counts for none.
        """
        if site.pages <= 1 and not site.evidence.rendered:
            return int(2 * self._continued >= self._begun)
        return 1 + site.waiting.get(page.kind, 0)
