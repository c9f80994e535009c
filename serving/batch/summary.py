"""A job's rows counted by action, framework and site."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from jsgate.features.html.sites import site_of
from jsgate.files.results import ResultRow
from jsgate.files.warc_reader import BrokenArchiveError

_TOP = 15


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    pages: int
    renders: int


class Table(NamedTuple):
    header: Sequence[str]
    rows: list[Sequence[str]]


@dataclass(frozen=True, slots=True)
class ScoreSummary:
    rows: int
    resumed: int
    """The rows that an earlier run had scored."""
    actions: dict[str, int]
    errors: dict[str, int]
    truncated: int
    renders_saved: int
    """Against rendering every HTML page."""
    frameworks: list[Group]
    """Those with the most pages, out of `framework_count`; and so for sites."""
    framework_count: int
    sites: list[Group]
    site_count: int
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def sentences(self) -> list[str]:
        pages = self.renders_saved + self.actions.get("render", 0)
        sentences = [
            f"Renders saved: {self.renders_saved:,} of {pages:,} ({_share(self.renders_saved, pages)})."
        ]
        if self.truncated:
            sentences.append(f"Truncated pages: {self.truncated:,}. A cut page can look like a shell.")
        return sentences

    def tables(self) -> dict[str, Table]:
        """Those that have rows, by what they count."""
        tables = {
            "action": self._count_table("action", self.actions),
            "error": self._count_table("error", self.errors),
            "framework": _group_table("framework", self.frameworks, self.framework_count),
            "site": _group_table("site", self.sites, self.site_count),
        }
        return {name: table for name, table in tables.items() if table.rows}

    def _count_table(self, title: str, counts: dict[str, int]) -> Table:
        return Table(
            (title, "rows", "share"),
            [(name, f"{count:,}", _share(count, self.rows)) for name, count in counts.items()],
        )


def _group_table(title: str, groups: list[Group], count: int) -> Table:
    if count > len(groups):
        title += f" (top {len(groups)} of {count:,})"
    return Table(
        (title, "pages", "render", "share"),
        [
            (each.name, f"{each.pages:,}", f"{each.renders:,}", _share(each.renders, each.pages))
            for each in groups
        ],
    )


def _share(part: int, whole: int) -> str:
    return f"{part / (whole or 1):.1%}"


class RowCounter:
    """Counts rows. There may be millions of sites, so groups are counted in a temporary database."""

    def __init__(self) -> None:
        self._actions: Counter[str] = Counter()
        self._errors: Counter[str] = Counter()
        self._truncated = 0
        self._broken: list[str] = []
        self._db = sqlite3.connect("")
        self._db.execute(
            "CREATE TABLE groups (kind, name, pages, renders, PRIMARY KEY (kind, name)) WITHOUT ROWID"
        )

    def close(self) -> None:
        self._db.close()

    def add(self, row: ResultRow) -> None:
        self._truncated += row["truncated"]
        if row["action"] is None:
            self._errors[row["reason"]] += 1
            if row["reason"] == BrokenArchiveError.code:
                self._broken.append(row["error"])
            return
        self._actions[row["action"]] += 1
        if row["action"] == "skip":
            return
        groups = [("framework", name) for name in row["frameworks"] or ["(none)"]]
        if site := site_of(row["final_url"]):
            groups.append(("site", site))
        self._db.executemany(
            "INSERT INTO groups VALUES (?, ?, 1, ?) "
            "ON CONFLICT (kind, name) DO UPDATE SET pages = pages + 1, renders = renders + excluded.renders",
            [(*group, int(row["needs_js"])) for group in groups],
        )

    def summary(self, resumed: int, empty_archives: list[str]) -> ScoreSummary:
        actions = self._actions
        return ScoreSummary(
            rows=actions.total() + self._errors.total(),
            resumed=resumed,
            actions=dict(actions.most_common()),
            errors=dict(self._errors.most_common()),
            truncated=self._truncated,
            renders_saved=actions.total() - actions["skip"] - actions["render"],
            frameworks=self._largest("framework"),
            framework_count=self._count("framework"),
            sites=self._largest("site"),
            site_count=self._count("site"),
            warnings=self._broken + [f"{name} holds no HTTP response" for name in empty_archives],
        )

    def _count(self, kind: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM groups WHERE kind = ?", (kind,)).fetchone()[0])

    def _largest(self, kind: str) -> list[Group]:
        query = "SELECT name, pages, renders FROM groups WHERE kind = ? ORDER BY pages DESC, name LIMIT ?"
        return [Group(*found) for found in self._db.execute(query, (kind, _TOP))]
