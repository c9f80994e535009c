"""Site memory: what renders showed about each site, and which renders to ask for next."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple, Self

from jsgate.errors import InputError
from jsgate.features.signals.survey import Survey
from jsgate.memory import audits, checks, sites, traffic, version_1
from jsgate.memory.amounts import reach_on
from jsgate.memory.audits import MemoryReport
from jsgate.memory.evidence import MOST_KINDS, KindRecord, Render
from jsgate.memory.page_kinds import Sketch, digest
from jsgate.memory.policy import Advice, shipped_policy
from jsgate.memory.repeats import Finding, compare_with_site
from jsgate.memory.sites import SiteAtHand, SitesAtHand
from jsgate.memory.store import MemoryStore
from jsgate.options import DEFAULT_AUDIT_SHARE, MemoryOptions

_PAGES_PER_WRITE = 50


class ModelFacts(NamedTuple):
    """What memory needs to know of the model in use."""

    version: str
    training_scores: Sequence[float]


class Counts(NamedTuple):
    """What a decision needs of the file's totals."""

    listed: int
    """Pages ever noted for a second look."""
    swept: int
    """As many as there were when the old ones were last removed."""
    owing: bool
    """Checks are still being paid for with fewer audits."""


class Consultation(NamedTuple):
    """A page, the advice on it, and the file's counts when that was given."""

    page: Sketch
    advice: Advice
    counts: Counts


class SiteMemory:
    """What renders showed, for `Gate(memory=...)`. Threads may share one, and processes its file.

    Without a path it lasts as long as the object. With `skip_repeats`, a page whose only gain is one that
    other pages gave is left static. Trouble with the file fails no decision: see `fault`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        skip_repeats: bool = False,
        audit_share: float = DEFAULT_AUDIT_SHARE,
        max_entries: int = 200_000,
    ) -> None:
        if not 0 <= audit_share <= 1:
            raise InputError(f"the audit share must be from 0 to 1, not {audit_share}")
        if max_entries < 2:
            raise InputError("site memory needs at least 2 entries, for a site and a kind of page")
        self.skip_repeats, self.audit_share = skip_repeats, audit_share
        self.faults = 0
        """How often this process went without memory because its file was damaged or locked."""
        self.on_fault: Callable[[], object] | None = None
        self.policy = shipped_policy()
        self._max_entries = max_entries
        self._at_hand = SitesAtHand()
        self._draws = self._unwritten_pages = 0
        self._unwritten: dict[str, tuple[ModelFacts, list[float], list[float]]] = {}
        self._store = MemoryStore(None if path is None else Path(path).absolute(), self._count_fault)

    @classmethod
    def from_options(cls, options: MemoryOptions) -> Self | None:
        """The memory that a command's or a crawler's settings ask for, if any."""
        if not options.memory_on:
            return None
        return cls(options.memory or None, skip_repeats=options.skip_repeats, audit_share=options.audit_share)

    @property
    def fault(self) -> str | None:
        """Why the file could not be used when last tried, or None."""
        return self._store.fault

    def report(self) -> MemoryReport:
        self._write_traffic()
        report = self._store.run(
            lambda db: audits.report_of(
                db.execute("SELECT * FROM totals").fetchone(), traffic.latest_drift(db)
            )
        )
        if report is None:
            raise InputError(f"cannot use {self._store.name} as site memory: {self.fault}")
        return report

    def recheck(self) -> None:
        """Forget how long each kind of page has waited for a check, as when a site is visited again."""
        self._at_hand = SitesAtHand()

    def close(self) -> None:
        self._write_traffic()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()

    # The rest is for the gate.

    def consult(self, page: Sketch, survey: Survey, model: ModelFacts) -> Consultation | None:
        """Advice on a page that is being decided."""

        def work(db: Connection) -> Consultation:
            site, counts = self._read_site(db, page.site)
            if site.in_version_1 and page.kind not in site.evidence.kinds:
                self._carry_over(db, page, survey)
                site, counts = self._read_site(db, page.site)
            self._at_hand.count_page(site)
            advice = self._advise(db, site, page)
            site.count_waiting(page.kind)
            _, scores, probabilities = self._unwritten.setdefault(model.version, (model, [], []))
            scores.append(page.probability)
            if not (advice.worth_a_check or advice.repeat):
                probabilities.append(advice.probability)
            self._unwritten_pages += 1
            return Consultation(page, advice, counts)

        if self._unwritten_pages >= _PAGES_PER_WRITE:
            self._write_traffic()
        return self._store.run(work)

    def start_check(self, page: Sketch) -> bool:
        """Whether the page is to be rendered as a check. Another worker may have come first."""

        def work(db: Connection) -> bool:
            if free := checks.is_free(db, page):
                checks.start(db, page)
                audits.pay_for_check(db, self.audit_share)
            return free

        return bool(self._store.run(work, transaction=True))

    def draw_audit(self, consulted: Consultation, *, may_audit: bool) -> bool:
        """Note a page that was called static, and say whether to render it all the same."""
        page, advice, counts = consulted
        chance = (
            audits.chance_of_audit(self.audit_share, counts.owing, advice.probability) if may_audit else 0
        )
        self._draws += 1
        # A digest in place of a random number, so that the same crawl draws the same audits.
        drawn = digest(f"{counts.listed} {self._draws} {page.url}") < chance * 2**63

        def work(db: Connection) -> bool:
            if drawn:
                audits.start(db, page.url, chance, advice.repeat, self._max_entries)
            else:
                self._list_static(db, page, counts, counted=chance > 0)
            return drawn

        return bool(self._store.run(work, transaction=drawn))

    def learn(
        self, url: str, page: Sketch | None, finding: Finding | None, label: str | None, model: str
    ) -> bool | None:
        """Take in a render, and say whether it was an audit; None if it was not kept."""
        key = digest(url)

        def work(db: Connection) -> bool:
            audit, check = audits.end(db, key), checks.end(db, key)
            checks.credit_render(db)
            if page is None:
                return audit is not None
            site, _ = self._read_site(db, page.site)
            probability = self.policy.probability(site.evidence, page)
            render = self._add_render(db, site, page, finding, check)
            if render is None:
                return audit is not None
            needed = label == "render"
            second_look = (
                db.execute("DELETE FROM static_pages WHERE url = ?", (key,)).rowcount > 0 and not audit
            )
            audits.count_render(
                db, labelled=label is not None, wasted=label == "static", found_later=needed and second_look
            )
            # A page left static as a repeat was missed only if it had something of its own.
            missed = needed and not (audit and audit["repeat"] and reach_on(page.size, render.own_gain) < 1)
            if audit:
                audits.count_answer(db, audit, missed)
            if not second_look:
                recent = traffic.Traffic.load(db, model)
                if not (check or (audit and audit["repeat"])):
                    recent.add_render(probability, needed)
                if needed:
                    recent.add_find(audits.pages_stood_for(audit) if audit and missed else 0)
                recent.save(db, model)
            return audit is not None

        return self._store.run(work, transaction=True)

    def release(self, url: str) -> None:
        key = digest(url)
        self._store.run(lambda db: (checks.end(db, key), audits.end(db, key)), transaction=True)

    def reconsider(self, urls: Iterable[str]) -> Iterable[tuple[str, Sketch, Advice]]:
        """Today's advice on those of the pages that were left static and not rendered since."""

        def work(url: str, db: Connection) -> tuple[str, Sketch, Advice] | None:
            row = db.execute("SELECT * FROM static_pages WHERE url = ?", (digest(url),)).fetchone()
            if row is None:
                return None
            page = Sketch.unpack(row["url"], row["site"], row["sketch"])
            return url, page, self._advise(db, self._read_site(db, page.site)[0], page)

        return filter(None, (self._store.run(partial(work, url)) for url in urls))

    def threshold_for_recall(self, recall: float, model: str) -> float | None:
        return self._store.run(lambda db: traffic.threshold_for_recall(db, model, recall))

    def _advise(self, db: Connection, site: SiteAtHand, page: Sketch) -> Advice:
        waiting = self._at_hand.waiting(site, page)
        advice = self.policy.advise(site.evidence, page, waiting, skip_repeats=self.skip_repeats)
        # Where every static page is audited, a check has nothing to add.
        if advice.worth_a_check and not (self.audit_share < 1 and checks.is_free(db, page)):
            return advice._replace(worth_a_check=False)
        return advice

    def _read_site(self, db: Connection, key: int) -> tuple[SiteAtHand, Counts]:
        stored, listed, swept, owing = db.execute(
            "SELECT (SELECT revision FROM sites WHERE key = ?), listed, swept, called_static < owed_until FROM totals",
            (key,),
        ).fetchone()
        site, revision = self._at_hand.get(key), (self._store.connections, stored)
        if site.revision != revision:
            site.evidence, site.revision = sites.load(db, key), revision
            site.in_version_1 = version_1.counts(db, key) is not None
        return site, Counts(int(listed), int(swept), bool(owing))

    def _add_render(
        self, db: Connection, site: SiteAtHand, page: Sketch, finding: Finding | None, check: bool
    ) -> Render | None:
        owners = sites.load_owners(db, page.site)
        # If the write fails, the changed evidence must not pass for the file's.
        site.revision = None
        render = compare_with_site(finding, page, site.evidence, owners) if finding else None
        site.evidence.add(page, render, check=check, most_kinds=min(MOST_KINDS, self._max_entries - 1))
        site.waiting.pop(page.kind, None)
        revision = sites.save(db, page.site, site.evidence, owners, self._max_entries)
        site.revision = self._store.connections, revision
        return render

    def _carry_over(self, db: Connection, page: Sketch, survey: Survey) -> None:
        if renders := version_1.renders_like(db, survey.tree, survey.url or "", page.size):
            with db:
                db.execute("BEGIN IMMEDIATE")
                evidence = sites.load(db, page.site)
                evidence.kinds.setdefault(page.kind, KindRecord(renders))
                sites.save(db, page.site, evidence, sites.load_owners(db, page.site), self._max_entries)

    def _list_static(self, db: Connection, page: Sketch, counts: Counts, *, counted: bool) -> None:
        db.execute(
            "INSERT OR REPLACE INTO static_pages VALUES (?, (SELECT listed FROM totals), ?, ?, ?)",
            (page.url, counted, page.site, page.pack()),
        )
        # An index by age would slow every write, so old pages go in a sweep now and then.
        due = counts.listed - counts.swept >= self._max_entries / 10
        if due and db.execute("UPDATE totals SET swept = listed WHERE swept = ?", (counts.swept,)).rowcount:
            db.execute(
                "DELETE FROM static_pages WHERE number < (SELECT listed - ? FROM totals)",
                (self._max_entries,),
            )

    def _write_traffic(self) -> None:
        def work(db: Connection) -> None:
            while self._unwritten:
                _, (model, scores, probabilities) = self._unwritten.popitem()
                recent = traffic.Traffic.load(db, model.version)
                recent.training = traffic.histogram(model.training_scores)
                recent.add_pages(scores, probabilities)
                recent.save(db, model.version)

        if self._unwritten_pages:
            self._unwritten_pages = 0
            self._store.run(work, transaction=True)

    def _count_fault(self) -> None:
        self.faults += 1
        if self.on_fault:
            self.on_fault()
