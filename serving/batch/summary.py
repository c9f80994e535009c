"""The summary of a finished `score` job: which sites need a browser, why, and at what cost.

Every share of pages in it has the same base, the usable pages. Those are the ones whose action is `render` or `static`.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from jsgate.version import __version__

# A render costs about this many plain fetches, depending on the page and the machine.
_FETCHES_PER_RENDER = (10, 50)
_UNUSABLE = {"blocked": "blocked", "redirect": "redirected", "skip": "skipped"}


@dataclass(frozen=True, slots=True)
class Group:
    """The usable pages of one site or framework."""

    name: str
    pages: int
    needing: int
    """The pages that need a browser by the model's own threshold or by `--require`, whatever the trade-off."""
    renders: int


@dataclass(frozen=True, slots=True)
class RenderSite(Group):
    """A site with pages that need a browser or are rendered."""

    reasons: dict[str, int]
    example: str
    """The URL of a page that has the commonest of the reasons."""


@dataclass(frozen=True, slots=True)
class ScoreRun:
    """What was scored, when and how."""

    inputs: list[str]
    threshold: float | None
    """None under a budget."""
    recall: float | None = None
    budget: float | None = None
    require: Sequence[str] = ()
    date: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    release: str = __version__

    def tradeoff(self) -> str:
        if self.threshold is None:
            return f"a budget of {100 * (self.budget or 0):g}% of all decided pages, the likeliest first"
        aim = "" if self.recall is None else f", for a recall of {self.recall:g}"
        return f"a threshold of {self.threshold:.3g}{aim}"


class Table(NamedTuple):
    header: Sequence[str]
    rows: list[Sequence[str]]


@dataclass(frozen=True, slots=True)
class ScoreSummary:
    run: ScoreRun
    models: list[str]
    """The versions of the models that decided the rows."""
    rows: int
    resumed: int
    """How many of the rows an earlier run had scored."""
    actions: dict[str, int]
    errors: dict[str, int]
    render_reasons: dict[str, int]
    truncated: int
    renders_saved: int
    """The pages whose action is `static`."""
    held_back: int
    """The pages that need a browser, but that a budget or a higher threshold left static."""
    by_selectors: int
    """The pages that `--require` decided. The trade-off has no say in those."""
    frameworks: list[Group]
    """The frameworks with the most pages, out of `framework_count`."""
    framework_count: int
    sites: list[Group]
    """The sites with the most pages, out of `site_count`."""
    site_count: int
    render_sites: list[RenderSite]
    """The sites with the most pages that need a browser, out of `render_site_count` that need or get one."""
    render_site_count: int
    needing_site_count: int
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def renders(self) -> int:
        return self.actions.get("render", 0)

    @property
    def usable(self) -> int:
        return self.renders + self.renders_saved

    def sentences(self) -> list[str]:
        usable, sentences = self.usable, []
        if unusable := self.rows - usable:
            causes = {"failed": sum(self.errors.values())}
            causes |= {word: self.actions.get(action, 0) for action, word in _UNUSABLE.items()}
            listed = ", ".join(f"{count:,} {word}" for word, count in causes.items() if count)
            sentences.append(f"Not usable: {unusable:,} of {self.rows:,} pages ({listed}).")
        if not usable:
            return [*sentences, "There is no usable page, so the need for a browser is unknown."]
        rule = "by your selectors" if self.by_selectors == usable else f"at {self.run.tradeoff()}"
        sentences.append(
            f"Renders: {self.renders:,} of {usable:,} usable pages ({_share(self.renders, usable)}), {rule}."
        )
        if self.site_count:
            sentences.append(
                f"Sites that need a browser: {self.needing_site_count:,} of {self.site_count:,} with a usable page."
            )
        sentences.append(
            f"Renders saved: {self.renders_saved:,} of {usable:,} ({_share(self.renders_saved, usable)})."
        )
        limit = "budget" if self.run.threshold is None else "threshold"
        counts = {
            "Decided by your selectors": self.by_selectors if self.by_selectors < usable else 0,
            f"Left static by your {limit}, though likely to need a browser": self.held_back,
            "Rendered only for your trade-off, though unlikely to need it": self.render_reasons.get(
                "low_threshold"
            ),
            "Cut short, which can make a page look like an empty shell": self.truncated,
        }
        return sentences + [f"{text}: {count:,}." for text, count in counts.items() if count]

    def cost(self) -> Table:
        """What the usable pages cost to crawl, counted in plain fetches."""
        plans = {
            "Render nothing": 0,
            "Follow these decisions": self.renders,
            "Render everything": self.usable,
        }
        return Table(
            ("plan", "renders", *(f"cost if a render is {ratio} fetches" for ratio in _FETCHES_PER_RENDER)),
            [
                (plan, f"{count:,}", *(f"{self.usable + ratio * count:,}" for ratio in _FETCHES_PER_RENDER))
                for plan, count in plans.items()
            ],
        )

    def tables(self) -> dict[str, Table]:
        """The tables that are not empty, each under the name of what it counts."""
        tables = {
            "action": _count_table("action", "rows", self.actions),
            "error": _count_table("error", "rows", self.errors),
            "reason": _count_table("reason", "renders", self.render_reasons),
            "framework": _group_table("framework", self.frameworks, self.framework_count),
            "site": _group_table("site", self.render_sites, self.render_site_count),
        }
        return {name: table for name, table in tables.items() if table.rows}


def _count_table(title: str, unit: str, counts: dict[str, int]) -> Table:
    return Table((title, unit), [(name, f"{count:,}") for name, count in counts.items()])


def _group_table(title: str, groups: Sequence[Group], count: int) -> Table:
    if count > len(groups):
        title += f" (top {len(groups)} of {count:,})"
    why = ["why"] if groups and isinstance(groups[0], RenderSite) else []
    return Table((title, "usable pages", "need a browser", "renders", *why), list(map(_group_row, groups)))


def _group_row(group: Group) -> Sequence[str]:
    needing = f"{group.needing:,} ({_share(group.needing, group.pages)})"
    row = [group.name, f"{group.pages:,}", needing, f"{group.renders:,}"]
    if isinstance(group, RenderSite):
        row.append(", ".join(f"{reason} {count:,}" for reason, count in group.reasons.items()))
    return row


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}"
