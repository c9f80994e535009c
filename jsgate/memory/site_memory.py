"""Site memory: reads a site's evidence for each decision, and writes what each render showed."""

import os
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from jsgate.errors import InputError
from jsgate.features.signals.survey import Survey
from jsgate.memory import audits, old_versions, policy, scores
from jsgate.memory.audits import MemoryReport
from jsgate.memory.evidence import Evidence, Render, Trial
from jsgate.memory.notes import Note
from jsgate.memory.page_kinds import Amount, Kind, Sketch, digest, keys_of
from jsgate.memory.sqlite_store import SqliteStore
from jsgate.memory.store import Guard, Step, Store
from jsgate.options import DEFAULT_AUDIT_SHARE, MemoryOptions

CHECK_SECONDS = 120
"""How long a check that is not reported keeps other pages of its kind from being checked."""
COVER_SECONDS = 24 * 3600
"""How long a render spares its traits a check. After that the site's scripts may have changed."""
_PROCESS_STARTED = time.time()
_SITES_AT_HAND = 1000
_COMPARED_SHARE = 0.02
_NEVER_HARMLESS = ("failed", "deadline")


class Advice(NamedTuple):
    page: Sketch
    probability: float
    """The chance that the page needs a browser, given the site's renders."""
    wanted: bool | None
    """Whether to render it where the user sets no trade-off. None if the site has had no render."""
    repeat: bool
    """Whatever it gains, other pages have given."""
    skip_light: bool
    check: list[int]
    """The traits that make it worth a check."""
    claim: int
    """The key under which other workers would see that check."""
    checks_before: int
    note: Note


class Finding(NamedTuple):
    """What one render showed."""

    label: str | None
    render: Render | None
    """None if it shows neither a gain nor the lack of one."""
    gain: Amount
    by_light: bool
    doubt: str | None
    """Why there may be more than it shows."""


class Lesson(NamedTuple):
    """What memory makes of a render."""

    audit: bool = False
    trusted: bool = True
    climbs: bool = False
    """Chromium should render the page too."""


@dataclass(slots=True)
class _Site:
    text: str | None = None
    evidence: Evidence = field(default_factory=Evidence)
    """`text`, parsed."""
    sightings: policy.Sightings = field(default_factory=policy.Sightings)

    def read(self, text: str | None) -> Evidence:
        if text != self.text:
            self.evidence, self.text = Evidence.from_json(text), text
        return self.evidence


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
        self._store: Store = SqliteStore(None if path is None else Path(path).absolute(), max_entries)
        self._guard = Guard(self._store, self._count_fault)
        self._sites: OrderedDict[int, _Site] = OrderedDict()
        self._rechecked_at = 0.0
        # Until about 50 sites have shown otherwise, a site's first page is taken to have more behind it.
        self._sites_with_page = Counter({1: 50, 2: 50})
        self._scores = scores.PageCounts(self._store)
        self._draws = 0

    @classmethod
    def from_options(cls, options: MemoryOptions) -> Self | None:
        """The memory that a command's or a crawler's settings ask for, if any."""
        if not options.memory_on:
            return None
        return cls(options.memory or None, skip_repeats=options.skip_repeats, audit_share=options.audit_share)

    @property
    def fault(self) -> str | None:
        """Why the file could not be used when last tried, or None."""
        return self._guard.fault

    def report(self) -> MemoryReport:
        def work() -> MemoryReport:
            self._scores.write()
            counts = self._store.counts()
            drift = scores.drift_between(scores.bands(counts, "scores"), scores.bands(counts, "training"))
            return audits.report_of(counts, drift)

        if report := self._guard.run(work):
            return report
        raise InputError(f"cannot use {self._store.name} as site memory: {self.fault}")

    def recheck(self) -> None:
        """Check every site afresh from now on, as for a revisit. Earlier renders keep their votes."""
        with self._guard.lock:
            self._rechecked_at = time.time()
            self._sites.clear()

    def close(self) -> None:
        with self._guard.lock:
            self._guard.run(self._scores.write)
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()

    # The rest is for the gate.

    def consult(
        self, page: Sketch, survey: Survey | None, model: scores.Model, price: policy.Price
    ) -> Advice | None:
        """Advice on a page that is being decided."""

        def work() -> Advice:
            site = self._site(page.site)
            site.sightings.add(page.kind)
            self._sites_with_page[min(site.sightings.seen[policy.SITE], 3)] += 1
            advice = self._advise(page, price)
            is_new = page.kind not in site.evidence.kinds
            if site.evidence.version_1 and is_new and survey and self._carry_over(page, survey):
                advice = self._advise(page, price)
            self._scores.add(
                model, page.probability, None if advice.check or advice.repeat else advice.probability
            )
            return advice

        return self._guard.run(work)

    def start_check(self, advice: Advice) -> bool:
        """Whether the page is to be rendered as a check. Another of its site may have come first."""

        def work() -> bool:
            page, sightings = advice.page, self._site(advice.page.site).sightings
            if sightings.checks != advice.checks_before:
                return False
            note = Note(page, advice.note.left_static, claim=advice.claim)
            notes = {page.url: note.to_json(), advice.claim: str(time.time())}
            self._store.write(page.site, notes, {"checks": Step(1)})
            sightings.checks += 1
            sightings.tries.update(advice.check)
            return True

        return bool(self._guard.run(work))

    def draw_audit(self, advice: Advice, *, may_audit: bool) -> bool:
        """Note a page that was called static, and say whether to render it all the same."""

        def work() -> bool:
            page, chance = advice.page, self.audit_share if may_audit else 0
            sightings = self._site(page.site).sightings
            # A site's checks come out of its audits, but each page keeps a chance, or the estimate would be skewed.
            if chance < 1 and sightings.checks > chance * sightings.seen[policy.SITE]:
                chance /= 4
            drawn = self._draw(page, chance)
            note = Note(page, audit=chance, repeat=advice.repeat) if drawn else Note(page, left_static=True)
            steps = {"called_static": Step(chance > 0), **({"audits": Step(1)} if drawn else {})}
            self._store.write(page.site, {page.url: note.to_json()}, steps)
            return drawn

        return bool(self._guard.run(work))

    def learn(self, page: Sketch, finding: Finding, *, can_climb: bool) -> Lesson | None:
        """Take in a render. None if that failed."""

        def work() -> Lesson:
            evidence, (text,) = self._read(page.site, page.url)
            note, doubt, gain = Note.from_json(text), finding.doubt, finding.gain
            trusted, trial = not doubt, None
            if finding.by_light:
                # The same doubt may be harmless where script has given the content, and not where it has not.
                doubt = doubt and f"{doubt} {finding.label}"
                trusted = (
                    policy.light_is_enough(evidence, page.kind, doubt)
                    and finding.doubt not in _NEVER_HARMLESS
                )
                if can_climb and (not trusted or self._draw(page, _COMPARED_SHARE)):
                    note = note._replace(page=page, light=(doubt, gain.words, gain.links))
                    self._store.write(page.site, {page.url: note.to_json()}, {})
                    return Lesson(trusted=trusted, climbs=True)
                trial = Trial(doubt, None)
            elif note.light:
                doubt, words, links = note.light
                failed = bool(doubt and doubt.startswith(_NEVER_HARMLESS))
                trial = Trial(doubt, failed or policy.falls_short(Amount(words, 0, links), gain))
            # A render that may lack something can show that its kind gains, but not that it does not.
            render = finding.render if trusted or finding.label == "render" else None
            self._record(page, note, finding.label if render else None, render, trial)
            return Lesson(bool(note.audit), trusted)

        return self._guard.run(work)

    def release(self, url: str) -> Lesson | None:
        """End the page's check or audit, with nothing learned."""

        def work() -> Lesson:
            key, site = keys_of(url)
            note = Note.from_json(self._store.read(site, [key])[1][0])
            if note.claim or note.audit or note.light:
                static = Note(note.page, left_static=True).to_json()
                self._store.write(site, {note.claim: None, key: static}, {})
            return Lesson(bool(note.audit))

        return self._guard.run(work)

    def reconsider(self, urls: Iterable[str], price: policy.Price) -> list[tuple[str, Advice]]:
        """Today's advice on those of the pages that were left static, or rendered long ago for nothing."""

        def find(url: str) -> Sketch | None:
            key, site = keys_of(url)
            note = Note.from_json(self._store.read(site, [key])[1][0])
            return note.page if note.left_static or 0 < note.rendered_at < self._covered_since() else None

        pages = {url: page for url in urls if (page := self._guard.run(partial(find, url)))}
        # An earlier run may have seen these pages, and they count as sightings all the same.
        listed: dict[int, policy.Sightings] = {}
        for page in pages.values():
            listed.setdefault(page.site, policy.Sightings()).add(page.kind)

        def advise(page: Sketch) -> Advice:
            if sightings := listed.pop(page.site, None):
                self._site(page.site).sightings.seen |= sightings.seen
            return self._advise(page, price)

        return [(url, it) for url, page in pages.items() if (it := self._guard.run(partial(advise, page)))]

    def threshold_for_recall(self, recall: float, model: scores.Model) -> float | None:
        return self._guard.run(lambda: self._scores.threshold_for(recall, model))

    def _advise(self, page: Sketch, price: policy.Price) -> Advice:
        # A site's first check goes alone, since it may settle the rest.
        claims = digest(f"{page.site} {sorted(page.kind)}"), digest(f"{page.site}")
        evidence, (note, *claimed) = self._read(page.site, page.url, *claims)
        since, sightings = self._covered_since(), self._site(page.site).sightings
        covered: Kind = frozenset().union(
            *(kind for kind, it in evidence.kinds.items() if it.rendered_at > since)
        )
        probability = policy.chance_of_gain(evidence, page)
        worth = policy.chance_of_gain(evidence, page, any_gain=True) if price.any_gain else probability
        wanted = worth >= price.render_from if evidence.kinds else None
        repeat = self.skip_repeats and worth >= price.render_from and policy.is_repeat(evidence, page)
        # A check that began before this process did may belong to a run that was killed.
        is_taken = float(claimed[not covered] or 0) > max(
            _PROCESS_STARTED, since, time.time() - CHECK_SECONDS
        )
        # In a crawl that takes one page from most sites, a first page's check would teach nobody.
        wait = 2 * self._sites_with_page[2] < self._sites_with_page[1]
        check = [] if is_taken or self.audit_share == 1 else sightings.due(page, covered, price, wait=wait)
        skip_light = policy.light_falls_short(evidence, page.kind) and not self._draw(page, 0.1)
        return Advice(
            page,
            probability,
            wanted,
            repeat,
            skip_light,
            check,
            claims[not covered],
            sightings.checks,
            Note.from_json(note),
        )

    def _record(
        self, page: Sketch, note: Note, label: str | None, render: Render | None, trial: Trial | None
    ) -> None:
        site = self._site(page.site)
        probability, needed = policy.chance_of_gain(site.evidence, page), label == "render"
        if render or trial:
            self._update(page.site, lambda evidence: evidence.add(page.kind, render, trial))
        steps: dict[str, Step] = {}
        if render:
            steps |= audits.count_render(label, second_look=note.left_static)
            # A page left static as a repeat was missed only if it had something of its own.
            missed = needed and not (note.repeat and not site.evidence.kinds[page.kind].renders[-1].pieces)
            if note.audit:
                steps |= audits.count_answer(note.audit, missed)
            if not (note.left_static or note.claim or note.repeat):
                steps |= scores.count_render(probability, needed)
            if needed and not note.left_static:
                steps |= scores.count_find(audits.pages_stood_for(note.audit) if note.audit and missed else 0)
        after = Note(page, rendered_at=time.time()) if render else Note(page, left_static=True)
        self._store.write(page.site, {note.claim: None, page.url: None if needed else after.to_json()}, steps)

    def _carry_over(self, page: Sketch, survey: Survey) -> bool:
        text, _ = self._store.read(old_versions.version_1_key(survey, survey.url or ""), ())
        if counts := Evidence.from_json(text).version_1:
            record = old_versions.version_1_record(counts[0], counts[1], page.size)
            self._update(page.site, lambda evidence: evidence.kinds.setdefault(page.kind, record))
        return bool(counts)

    def _read(self, site: int, *keys: int) -> tuple[Evidence, list[str | None]]:
        text, notes = self._store.read(site, keys)
        return self._site(site).read(text), notes

    def _update(self, key: int, change: Callable[[Evidence], object]) -> None:
        site = self._site(key)

        def changed(text: str | None) -> str:
            evidence = site.read(text)
            # Should the change or the write fail, the next read finds other text and parses it.
            site.text = ""
            change(evidence)
            site.text = evidence.to_json()
            return site.text

        self._store.update(key, changed)

    def _site(self, key: int) -> _Site:
        site = self._sites[key] = self._sites.pop(key) if key in self._sites else _Site()
        if len(self._sites) > _SITES_AT_HAND:
            self._sites.popitem(last=False)
        return site

    def _covered_since(self) -> float:
        return max(self._rechecked_at, time.time() - COVER_SECONDS)

    def _draw(self, page: Sketch, chance: float) -> bool:
        """A digest stands in for a random number, so that the same crawl draws the same pages."""
        self._draws += 1
        return digest(f"{self._draws} {page.url}") < chance * 2**63

    def _count_fault(self) -> None:
        self.faults += 1
        if self.on_fault:
            self.on_fault()
