"""Site memory: reads a site's evidence for each decision, and writes what each render showed."""

import os
import time
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Concatenate, NamedTuple, ParamSpec, Self, TypeVar

from jsgate.errors import InputError
from jsgate.extras import needs_extra
from jsgate.features.signals.survey import Survey
from jsgate.memory import audits, ladder, old_versions, policy, scores
from jsgate.memory.evidence import Evidence, Render, Trial
from jsgate.memory.findings import Finding
from jsgate.memory.notes import Note
from jsgate.memory.page_kinds import Kind, Sketch, digest, keys_of
from jsgate.memory.sqlite_store import MAX_ENTRIES, SqliteStore
from jsgate.memory.store import NOTES_PER_READ, SITES_AT_HAND, Guard, Step, Store, is_address
from jsgate.model.bundle import Bundle
from jsgate.options import DEFAULT_AUDIT_SHARE, MemoryOptions

CHECK_SECONDS = 120
"""How long other pages of a kind wait for a check to be reported, before one of them is checked instead."""
COVER_SECONDS = 24 * 3600
"""For how long after a render its traits need no check. After that the site's scripts may have changed."""

P = ParamSpec("P")
T = TypeVar("T")


class Advice(NamedTuple):
    """What site memory says about a page that is being decided."""

    page: Sketch
    probability: float
    """The chance that the page needs a browser, given the site's renders."""
    wanted: bool | None
    """Whether to render the page if the user has set no trade-off. None if the site has had no render yet."""
    repeat: bool
    """Whether a render would only add what other pages of the site have already given."""
    skip_light: bool
    """Whether to go straight to Chromium."""
    check: list[int]
    """The page's traits that are due for a check. It is empty if none is."""
    check_note: Note
    """The note to store for the page if that check starts."""
    checks_before: int
    """The site's number of checks when this advice was given, which shows whether another has started since."""


class Lesson(NamedTuple):
    """What site memory concluded from a render."""

    trusted: bool
    """Whether the render is taken to be the whole page."""
    climbs: bool = False
    """Chromium should render the page too."""
    audit: bool = False
    chance: float = 1
    """The chance that the page had of being rendered, which is less than 1 for an audit."""
    second_look: bool = False
    """The page had been left static before this render."""


@dataclass(slots=True)
class _Site:
    text: str | None = None
    evidence: Evidence = field(default_factory=Evidence)
    """The parsed form of `text`, which is the evidence as the store last gave it."""
    sightings: policy.Sightings = field(default_factory=policy.Sightings)

    def read(self, text: str | None) -> Evidence:
        if text != self.text:
            self.evidence, self.text = Evidence.from_json(text), text
        return self.evidence


def _guarded(
    method: Callable[Concatenate["SiteMemory", P], T],
) -> Callable[Concatenate["SiteMemory", P], T | None]:
    """Run the method in one thread at a time, and make it return None if the store fails."""

    @wraps(method)
    def guarded(memory: "SiteMemory", /, *args: P.args, **kwargs: P.kwargs) -> T | None:
        return memory._guard.run(lambda: method(memory, *args, **kwargs))

    return guarded


def _open_store(place: str | os.PathLike[str] | None, max_entries: int) -> Store:
    if not is_address(place):
        return SqliteStore(None if place is None else Path(place).absolute(), max_entries)
    with needs_extra("valkey"):
        from jsgate.memory.valkey.store import ValkeyStore
    return ValkeyStore(str(place))


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[at : at + NOTES_PER_READ] for at in range(0, len(items), NOTES_PER_READ))


def _claims(page: Sketch) -> tuple[int, int]:
    """The keys under which a worker reserves a check: one for the page's site, and one for its kind.

    A site's first check reserves the whole site, since its result may make the other checks needless.
    """
    return digest(f"{page.site}"), digest(f"{page.site} {sorted(page.kind)}")


class SiteMemory:
    """What renders have shown, for `Gate(memory=...)`. Threads may share one, and processes may share its store.

    `path` is a file, or the `redis://`, `rediss://` or `valkey://` address of a server. Without one, memory lasts
    as long as the object. A file keeps notes on the last `max_entries` pages, and on any page that was left static
    in the last 7 days. With `skip_repeats`, a page is left static if its only gain is one that other pages gave.

    Trouble with the store never fails a decision. The logger `jsgate.memory` warns, `faults` counts the failures,
    and `fault` gives the latest cause.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        skip_repeats: bool = False,
        audit_share: float = DEFAULT_AUDIT_SHARE,
        max_entries: int = MAX_ENTRIES,
    ) -> None:
        if not 0 <= audit_share <= 1:
            raise InputError(f"the audit share must be from 0 to 1, not {audit_share}")
        if max_entries < 2:
            raise InputError("site memory needs at least 2 entries, for a site and a kind of page")
        self.skip_repeats, self.audit_share = skip_repeats, audit_share
        self.faults = 0
        """How often this process went without memory because its store was down, slow, damaged or full."""
        self.on_fault: Callable[[], object] | None = None
        self._store = _open_store(path, max_entries)
        self._guard = Guard(self._store, self._count_fault)
        self._scores = scores.PageCounts(self._store)
        self._sites: OrderedDict[int, _Site] = OrderedDict()
        # Counts the sites that have had a first and a second page. The starting values assume that most sites get a
        # second, until about 50 have shown otherwise.
        self._sites_with_page = Counter({1: 50, 2: 50})
        self._rechecked_at, self._draws = 0.0, 0

    @classmethod
    def from_options(cls, options: MemoryOptions) -> Self | None:
        """The memory that a command's or a crawler's settings ask for, if any."""
        if not options.memory_on:
            return None
        return cls(options.memory or None, skip_repeats=options.skip_repeats, audit_share=options.audit_share)

    @property
    def fault(self) -> str | None:
        """Why the store could not be used when last tried, or None."""
        return self._guard.fault

    def report(self) -> audits.MemoryReport:
        """The figures that `jsgate memory` prints, as a `MemoryReport`."""
        self._guard.run(self._scores.write)
        if report := self._guard.run(lambda: audits.report_of(self._store.counts())):
            return report
        raise InputError(f"cannot use {self._store.name} as site memory: {self.fault}")

    def recheck(self) -> None:
        """Check every site afresh from now on, as before a revisit. Earlier renders keep their votes."""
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

    # Only the gate calls the methods below. `cheap` means that the light engine is at hand, so renders cost little.

    @_guarded
    def consult(self, page: Sketch, survey: Survey, model: Bundle, cheap: bool) -> Advice:
        """Advice on a page that is being decided."""
        site = self._site(page.site)
        site.sightings.add(page.kind)
        self._sites_with_page[min(site.sightings.seen[policy.SITE], 3)] += 1
        (advice,) = self._advise([page], cheap)
        if site.evidence.version_1 and page.kind not in site.evidence.kinds:
            old = Evidence.from_json(self._store.read(old_versions.version_1_key(survey), ())[0])
            if record := old_versions.version_1_record(old, page):
                self._update(page.site, lambda evidence: evidence.kinds.setdefault(page.kind, record))
                (advice,) = self._advise([page], cheap)
        self._scores.add(
            model, page.probability, None if advice.check or advice.repeat else advice.probability
        )
        return advice

    @_guarded
    def start_check(self, advice: Advice) -> bool:
        """Start the check that the advice asks for. Returns False if another check of the site has started since."""
        page, note, sightings = advice.page, advice.check_note, self._site(advice.page.site).sightings
        if sightings.checks != advice.checks_before:
            return False
        notes = {page.url: note.to_json(), note.claim: self._store.claim()}
        self._store.write(page.site, notes, {"checks": Step(1)}, wait=False)
        sightings.checks += 1
        sightings.tries.update(advice.check)
        return True

    @_guarded
    def draw_audit(self, advice: Advice, *, may_audit: bool) -> bool:
        """Record that a page was decided static, and return whether it is drawn to be rendered as an audit."""
        page, chance = advice.page, self.audit_share if may_audit else 0
        sightings = self._site(page.site).sightings
        # A site that has already had many checks gets fewer audits. Each page must keep some chance of one, or the
        # estimate of missed pages would be biased.
        if chance < 1 and sightings.checks > chance * sightings.seen[policy.SITE]:
            chance /= 4
        drawn = self._draw(page, chance)
        note = Note(page, audit=chance, repeat=advice.repeat) if drawn else Note(page, left_static=True)
        steps = {"called_static": Step(chance > 0), "audits": Step(drawn)}
        self._store.write(page.site, {page.url: note.to_json()}, steps, wait=False)
        return drawn

    @_guarded
    def learn(self, page: Sketch, finding: Finding, *, can_climb: bool, asked_for_data: bool) -> Lesson:
        site, label = self._site(page.site), finding.seen.label
        if asked_for_data:
            site.sightings.fed_by_data.add(hash(page.kind))
        text, (noted,) = self._store.read(page.site, [page.url])
        evidence, note = site.read(text), Note.from_json(noted)
        trusted, trial = not finding.doubt, None
        if finding.by_light:
            # Doubts are told apart by the render's label, since one may be harmless if script gave content and not
            # otherwise.
            doubt = finding.doubt and f"{finding.doubt} {label}"
            trusted, trial = ladder.trusts_light(evidence, page.kind, doubt), Trial(doubt, None)
            site.sightings.suspicion += ladder.suspicion(evidence, page.kind, finding.unfinished)
            if can_climb and (not trusted or site.sightings.suspicion >= ladder.compare_at(evidence)):
                site.sightings.suspicion = 0
                note = note._replace(page=page, light=(doubt, finding.gain))
                self._store.write(page.site, {page.url: note.to_json()}, {})
                return Lesson(trusted, climbs=True)
        elif note.light:
            trial = ladder.compare(*note.light, finding.gain)
        # An incomplete render can prove that the page gains content, but cannot prove that it gains none.
        has_gained = label == "render" or (finding.by_light and finding.gain.main_words)
        self._record(page, note, label, finding.render if trusted or has_gained else None, trial)
        return Lesson(trusted, audit=bool(note.audit), chance=note.audit or 1, second_look=note.left_static)

    @_guarded
    def release(self, url: str) -> bool:
        """End the page's check or audit without learning from it. Returns True unless the store failed."""
        key, site = keys_of(url)
        note = Note.from_json(self._store.read(site, [key])[1][0])
        if note.claim or note.audit or note.light:
            self._store.write(site, {note.claim: None, key: Note(note.page, left_static=True).to_json()}, {})
        return True

    def reconsider(self, urls: Iterable[str], cheap: bool) -> Iterator[tuple[str, Advice]]:
        """Fresh advice on those of these pages that were left static, or whose render gained nothing over a day ago."""
        by_site: dict[int, dict[int, str]] = defaultdict(dict)
        for url in urls:
            key, site = keys_of(url)
            by_site[site][key] = url
        for site, url_of in by_site.items():
            pages = [page for keys in _batches(list(url_of)) for page in self._static_pages(site, keys) or ()]
            # These pages count as seen, even if it was an earlier run that decided them.
            listed = policy.Sightings()
            for page in pages:
                listed.add(page.kind)
            for batch in _batches(pages):
                for advice in self._advise_again(batch, listed, cheap) or ():
                    yield url_of[advice.page.url], advice

    @_guarded
    def threshold_for_recall(self, recall: float, model: Bundle) -> float | None:
        return self._scores.threshold_for(recall, model)

    @_guarded
    def _static_pages(self, site: int, keys: Sequence[int]) -> list[Sketch]:
        notes, since = map(Note.from_json, self._store.read(site, keys, renew=True)[1]), self._covered_since()
        return [
            note.page for note in notes if note.page and (note.left_static or 0 < note.rendered_at < since)
        ]

    @_guarded
    def _advise_again(self, pages: Sequence[Sketch], listed: policy.Sightings, cheap: bool) -> list[Advice]:
        self._site(pages[0].site).sightings.seen |= listed.seen
        return self._advise(pages, cheap)

    def _advise(self, pages: Sequence[Sketch], cheap: bool) -> list[Advice]:
        """Advice on several pages of one site, from a single read of the store."""
        site, claims = self._site(pages[0].site), [_claims(page) for page in pages]
        keys = list({page.url for page in pages}.union(*claims))
        text, found = self._store.read(pages[0].site, keys)
        notes, since = dict(zip(keys, found, strict=True)), self._covered_since()
        covered = site.read(text).covered(since)
        in_flight_from = max(self._store.claims_from, since, time.time() - CHECK_SECONDS)
        advice = []
        for page, claim in zip(pages, (pair[bool(covered)] for pair in claims), strict=True):
            note = Note(page, Note.from_json(notes[page.url]).left_static, claim=claim)
            is_taken = float(notes[claim] or 0) > in_flight_from
            advice.append(self._weigh(site, page, covered, note, cheap=cheap, is_taken=is_taken))
        return advice

    def _weigh(
        self, site: _Site, page: Sketch, covered: Kind, check_note: Note, *, cheap: bool, is_taken: bool
    ) -> Advice:
        evidence, price = site.evidence, policy.LIGHT if cheap else policy.CHROMIUM
        # If the crawl takes only one page from most sites, checking a site's first page would help no later page.
        wait = 2 * self._sites_with_page[2] < self._sites_with_page[1]
        probability = policy.chance_of_gain(evidence, page)
        worth = policy.chance_of_gain(evidence, page, any_gain=True) if cheap else probability
        return Advice(
            page,
            probability,
            wanted=worth >= price.render_from if evidence.has_renders() else None,
            repeat=self.skip_repeats and worth >= price.render_from and policy.is_repeat(evidence, page),
            skip_light=ladder.skips_light(evidence, page.kind) and not self._draw(page, ladder.RETRY_SHARE),
            check=[]
            if is_taken or self.audit_share == 1
            else site.sightings.due(page, covered, price, wait=wait),
            check_note=check_note,
            checks_before=site.sightings.checks,
        )

    def _record(
        self, page: Sketch, note: Note, label: str | None, render: Render | None, trial: Trial | None
    ) -> None:
        site = self._site(page.site)
        probability = policy.chance_of_gain(site.evidence, page)
        if render or trial:
            self._update(page.site, lambda evidence: evidence.add(page.kind, render, trial))
        after, steps = Note(page, left_static=True), {}
        if render:
            has_own_gain = bool(site.evidence.kinds[page.kind].renders[-1].pieces)
            steps = audits.count_render(note, label, probability, has_own_gain)
            after = Note(page, rendered_at=time.time())
        notes = {note.claim: None, page.url: None if label == "render" else after.to_json()}
        self._store.write(page.site, notes, steps)

    def _update(self, key: int, change: Callable[[Evidence], object]) -> None:
        site = self._site(key)

        def changed(text: str | None) -> str:
            evidence = site.read(text)
            # This marks the cached evidence as stale, so that it is parsed afresh if the change or the write fails.
            site.text = ""
            change(evidence)
            site.text = evidence.to_json()
            return site.text

        self._store.update(key, changed)

    def _site(self, key: int) -> _Site:
        site = self._sites[key] = self._sites.pop(key) if key in self._sites else _Site()
        if len(self._sites) > SITES_AT_HAND:
            self._sites.popitem(last=False)
        return site

    def _covered_since(self) -> float:
        return max(self._rechecked_at, time.time() - COVER_SECONDS)

    def _draw(self, page: Sketch, chance: float) -> bool:
        """True with the given chance. A digest replaces a random number, so the same crawl draws the same pages."""
        self._draws += 1
        return digest(f"{self._draws} {page.url}") < chance * 2**63

    def _count_fault(self) -> None:
        self.faults += 1
        if self.on_fault:
            self.on_fault()
