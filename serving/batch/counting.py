"""Counts a job's rows by action, reason, framework and site."""

import sqlite3
from collections import Counter

from jsgate.features.html.sites import site_of
from jsgate.files.results import ResultRow
from jsgate.files.warc_reader import BrokenArchiveError
from jsgate.serving.batch.summary import Group, RenderSite, ScoreRun, ScoreSummary

_MOST_LISTED = 15
_MOST_RENDER_SITES = 50

_SCHEMA = """
    CREATE TABLE groups (kind, name, pages, renders, PRIMARY KEY (kind, name)) WITHOUT ROWID;
    CREATE TABLE reasons (site, reason, renders, example, PRIMARY KEY (site, reason)) WITHOUT ROWID;
"""


class RowCounter:
    """There may be millions of sites, so they are counted in a temporary database."""

    def __init__(self) -> None:
        self._actions: Counter[str] = Counter()
        self._errors: Counter[str] = Counter()
        self._render_reasons: Counter[str] = Counter()
        self._models: Counter[str] = Counter()
        self._truncated = self._held_back = 0
        self._broken: list[str] = []
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)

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
        self._models[row["model_version"]] += 1
        self._held_back += row["reason"] == "high_threshold"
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
        if row["needs_js"]:
            self._render_reasons[row["reason"]] += 1
            self._db.execute(
                "INSERT INTO reasons VALUES (?, ?, 1, ?) ON CONFLICT DO UPDATE SET renders = renders + 1",
                (site, row["reason"], row["final_url"]),
            )

    def summary(self, run: ScoreRun, resumed: int, warnings: list[str]) -> ScoreSummary:
        actions = self._actions
        if len(self._models) > 1:
            warnings = [
                *warnings,
                "jsgate was upgraded during the job; each row's model_version says which model",
            ]
        return ScoreSummary(
            run=run,
            models=list(self._models),
            rows=actions.total() + self._errors.total(),
            resumed=resumed,
            actions=dict(actions.most_common()),
            errors=dict(self._errors.most_common()),
            render_reasons=dict(self._render_reasons.most_common()),
            truncated=self._truncated,
            renders_saved=actions["static"],
            held_back=self._held_back,
            frameworks=self._first("framework", "pages", _MOST_LISTED),
            framework_count=self._count("framework", "pages"),
            sites=self._first("site", "pages", _MOST_LISTED),
            site_count=self._count("site", "pages"),
            render_sites=[
                self._with_reasons(site) for site in self._first("site", "renders", _MOST_RENDER_SITES)
            ],
            render_site_count=self._count("site", "renders"),
            warnings=self._broken + warnings,
        )

    def _count(self, kind: str, having: str) -> int:
        query = f"SELECT count(*) FROM groups WHERE kind = ? AND {having}"
        return int(self._db.execute(query, (kind,)).fetchone()[0])

    def _first(self, kind: str, by: str, most: int) -> list[Group]:
        query = f"SELECT name, pages, renders FROM groups WHERE kind = ? AND {by} ORDER BY {by} DESC, name LIMIT ?"
        return [Group(*found) for found in self._db.execute(query, (kind, most))]

    def _with_reasons(self, site: Group) -> RenderSite:
        query = "SELECT reason, renders, example FROM reasons WHERE site = ? ORDER BY renders DESC, reason"
        found = self._db.execute(query, (site.name,)).fetchall()
        reasons = {reason: renders for reason, renders, _ in found}
        return RenderSite(site.name, site.pages, site.renders, reasons, example=found[0][2])
