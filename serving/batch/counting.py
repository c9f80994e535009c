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
    CREATE TABLE groups (kind, name, pages, needing, renders, PRIMARY KEY (kind, name)) WITHOUT ROWID;
    CREATE TABLE reasons (site, reason, pages, example, PRIMARY KEY (site, reason)) WITHOUT ROWID;
"""
_GROUPS = "SELECT name, pages, needing, renders FROM groups WHERE kind = ?"


class RowCounter:
    """Adds up rows into a summary. There may be millions of sites, so those are counted in a temporary database."""

    def __init__(self) -> None:
        self._actions: Counter[str] = Counter()
        self._errors: Counter[str] = Counter()
        self._reasons: Counter[str] = Counter()
        self._render_reasons: Counter[str] = Counter()
        self._models: Counter[str] = Counter()
        self._truncated = 0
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
        if row["action"] not in ("render", "static"):
            return
        reason, renders = row["reason"], row["needs_js"]
        self._reasons[reason] += 1
        # These two reasons say that the user's trade-off overruled the model.
        needing = reason == "high_threshold" or (renders and reason != "low_threshold")
        groups = [("framework", name) for name in row["frameworks"] or ["(none)"]]
        if site := site_of(row["final_url"]):
            groups.append(("site", site))
        self._db.executemany(
            "INSERT INTO groups VALUES (?, ?, 1, ?, ?) ON CONFLICT (kind, name) DO UPDATE "
            "SET pages = pages + 1, needing = needing + excluded.needing, renders = renders + excluded.renders",
            [(*group, needing, renders) for group in groups],
        )
        if renders:
            self._render_reasons[reason] += 1
        if renders or needing:
            self._db.execute(
                "INSERT INTO reasons VALUES (?, ?, 1, ?) ON CONFLICT DO UPDATE SET pages = pages + 1",
                (site, reason, row["final_url"]),
            )

    def summary(self, run: ScoreRun, resumed: int, warnings: list[str]) -> ScoreSummary:
        actions = self._actions
        if len(self._models) > 1:
            warnings = [
                *warnings,
                "jsgate was upgraded during the job; each row's model_version says which model decided it",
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
            held_back=self._reasons["high_threshold"],
            by_selectors=self._reasons["required_present"] + self._reasons["required_missing"],
            frameworks=self._largest("framework"),
            framework_count=self._count("framework", "pages"),
            sites=self._largest("site"),
            site_count=self._count("site", "pages"),
            render_sites=self._render_sites(),
            render_site_count=self._count("site", "(needing OR renders)"),
            needing_site_count=self._count("site", "needing"),
            warnings=self._broken + warnings,
        )

    def _count(self, kind: str, having: str) -> int:
        query = f"SELECT count(*) FROM groups WHERE kind = ? AND {having}"
        return int(self._db.execute(query, (kind,)).fetchone()[0])

    def _largest(self, kind: str) -> list[Group]:
        query = f"{_GROUPS} ORDER BY pages DESC, name LIMIT {_MOST_LISTED}"
        return [Group(*found) for found in self._db.execute(query, (kind,))]

    def _render_sites(self) -> list[RenderSite]:
        query = f"{_GROUPS} AND (needing OR renders) ORDER BY needing DESC, renders DESC, name LIMIT ?"
        why = "SELECT reason, pages, example FROM reasons WHERE site = ? ORDER BY pages DESC, reason"
        sites = []
        for name, pages, needing, renders in self._db.execute(query, ("site", _MOST_RENDER_SITES)):
            found = self._db.execute(why, (name,)).fetchall()
            reasons = {reason: count for reason, count, _ in found}
            sites.append(RenderSite(name, pages, needing, renders, reasons, example=found[0][2]))
        return sites
