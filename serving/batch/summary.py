"""What a finished job tells its operator: which sites need a browser, why, and at what cost."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from jsgate.version import __version__

# What a render costs a crawler, in plain fetches. It depends on the page and the machine.
_FETCHES_PER_RENDER = (10, 50)


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    pages: int
    renders: int


@dataclass(frozen=True, slots=True)
class RenderSite(Group):
    """A site with pages that need a browser."""

    reasons: dict[str, int]
    example: str
    """A page with the commonest reason."""


@dataclass(frozen=True, slots=True)
class ScoreRun:
    """What was scored, when and how."""

    inputs: list[str]
    threshold: float | None
    """None under a budget."""
    recall: float | None = None
    budget: float | None = None
    date: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    release: str = __version__

    def tradeoff(self) -> str:
        if self.threshold is None:
            return f"a budget of {100 * (self.budget or 0):g}% of the pages, the likeliest first"
        aim = "" if self.recall is None else f", for a recall of {self.recall:g}"
        return f"a threshold of {self.threshold:.3g}{aim}"


class Table(NamedTuple):
    header: Sequence[str]
    rows: list[Sequence[str]]


@dataclass(frozen=True, slots=True)
class ScoreSummary:
    run: ScoreRun
    models: list[str]
    """The versions that decided the rows."""
    rows: int
    resumed: int
    """The rows that an earlier run had scored."""
    actions: dict[str, int]
    errors: dict[str, int]
    render_reasons: dict[str, int]
    truncated: int
    renders_saved: int
    """The pages that can be used as they are. Walls and redirects are not among them."""
    held_back: int
    """Pages that the model would render, left static by the budget or a higher threshold."""
    frameworks: list[Group]
    """Those with the most pages, out of `framework_count`; and so for sites."""
    framework_count: int
    sites: list[Group]
    site_count: int
    render_sites: list[RenderSite]
    """The sites with the most renders, out of `render_site_count` that have any."""
    render_site_count: int
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def sentences(self) -> list[str]:
        renders = self.actions.get("render", 0)
        pages = self.renders_saved + renders
        sentences = [
            f"Renders: {renders:,} of {pages:,} pages ({share(renders, pages)}), "
            f"on {self.render_site_count:,} of {self.site_count:,} sites, at {self.run.tradeoff()}.",
            f"Renders saved: {self.renders_saved:,} of {pages:,} ({share(self.renders_saved, pages)}).",
        ]
        if self.held_back:
            cause = "budget" if self.run.threshold is None else "threshold"
            sentences.append(
                f"Left static by your {cause}, though likely to need a browser: {self.held_back:,}."
            )
        if unlikely := self.render_reasons.get("low_threshold"):
            sentences.append(f"Rendered only for your trade-off, though unlikely to need it: {unlikely:,}.")
        if blocked := self.actions.get("blocked"):
            sentences.append(f"Blocked pages, whose need of a browser is unknown: {blocked:,}.")
        if self.truncated:
            sentences.append(f"Truncated pages: {self.truncated:,}. A cut page can look like a shell.")
        return sentences

    def cost(self) -> Table:
        """In plain fetches, for the pages that are either rendered or used as they are."""
        renders = self.actions.get("render", 0)
        pages = self.renders_saved + renders
        plans = {"Render nothing": 0, "Follow these decisions": renders, "Render everything": pages}
        return Table(
            ("plan", "renders", *(f"cost if a render is {ratio} fetches" for ratio in _FETCHES_PER_RENDER)),
            [
                (plan, f"{count:,}", *(f"{pages + ratio * count:,}" for ratio in _FETCHES_PER_RENDER))
                for plan, count in plans.items()
            ],
        )

    def tables(self) -> dict[str, Table]:
        """Those that have rows, by what they count."""
        tables = {
            "action": _count_table("action", "rows", self.actions, self.rows),
            "error": _count_table("error", "rows", self.errors, self.rows),
            "reason": _count_table("reason", "renders", self.render_reasons, self.actions.get("render", 0)),
            "framework": _group_table("framework", self.frameworks, self.framework_count),
            "site": _group_table("site", self.render_sites, self.render_site_count),
        }
        return {name: table for name, table in tables.items() if table.rows}


def _count_table(title: str, unit: str, counts: dict[str, int], whole: int) -> Table:
    rows: list[Sequence[str]] = [(name, f"{count:,}", share(count, whole)) for name, count in counts.items()]
    return Table((title, unit, f"of all {unit}"), rows)


def _group_table(title: str, groups: Sequence[Group], count: int) -> Table:
    if count > len(groups):
        title += f" (top {len(groups)} of {count:,})"
    why = ["why"] if groups and isinstance(groups[0], RenderSite) else []
    return Table((title, "pages", "renders", "of its pages", *why), list(map(_group_row, groups)))


def _group_row(group: Group) -> Sequence[str]:
    row = [group.name, f"{group.pages:,}", f"{group.renders:,}", share(group.renders, group.pages)]
    if isinstance(group, RenderSite):
        row.append(", ".join(f"{reason} {count:,}" for reason, count in group.reasons.items()))
    return row


def share(part: int, whole: int) -> str:
    return f"{part / (whole or 1):.1%}"
