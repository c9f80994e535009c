"""A job's summary as an HTML page."""

from collections.abc import Sequence

from ada_url import idna

from jsgate.codes import REASONS
from jsgate.files.report import Section, ShareBar, render_report
from jsgate.serving.batch.summary import Group, ScoreSummary, Table

_MOST_INPUTS = 10
_MEANINGS = REASONS["render"] | REASONS["static"]


def summary_report(summary: ScoreSummary, output: str) -> str:
    tables = summary.tables()
    sections = [Section("Result", "\n\n".join(summary.sentences()))]
    if summary.warnings:
        sections.append(Section("Warnings", table=(["warning"], [[text] for text in summary.warnings])))
    if sites := tables.get("site"):
        text = "A page that needs a browser is counted here even if your trade-off left it static."
        sections.append(Section("Which sites need a browser", text, _with_bars(sites, summary.render_sites)))
    if reasons := summary.render_reasons | (
        {"high_threshold": summary.held_back} if summary.held_back else {}
    ):
        rows = [[reason, f"{count:,}", _MEANINGS.get(reason, "")] for reason, count in reasons.items()]
        sections.append(Section("Why", table=(["reason", "pages", "meaning"], rows)))
    if summary.usable:
        cost = "Costs are in plain fetches. Every usable page is fetched once, and a render comes on top of that."
        sections.append(Section("What it will cost", cost, summary.cost()))
    sections += [
        Section(f"Rows by {name}", table=tables[name]) for name in ("action", "error") if name in tables
    ]
    if frameworks := tables.get("framework"):
        sections.append(Section("By framework", table=_with_bars(frameworks, summary.frameworks)))
    return render_report("Which pages need a browser", sections, _facts(summary, output))


def _with_bars(table: Table, groups: Sequence[Group]) -> tuple[Sequence[str], list[list[object]]]:
    return table.header, [
        [_readable(group), pages, ShareBar(group.needing / group.pages, needing), *rest]
        for group, (_, pages, needing, *rest) in zip(groups, table.rows, strict=True)
    ]


def _readable(site: Group) -> str:
    """An international name is shown in its own letters, and also in ASCII, because two names can look alike."""
    name = idna.decode(site.name) if "xn--" in site.name else site.name
    return site.name if name == site.name else f"{name} ({site.name})"


def _facts(summary: ScoreSummary, output: str) -> dict[str, str]:
    run = summary.run
    more = f" and {len(run.inputs) - _MOST_INPUTS:,} more" if len(run.inputs) > _MOST_INPUTS else ""
    return {
        "Input": ", ".join(run.inputs[:_MOST_INPUTS]) + more,
        "Result": f"{output}, {summary.rows:,} rows",
        "Date": run.date,
        "Model": f"{', '.join(summary.models) or 'not used'} (jsgate {run.release})",
        "Trade-off": run.tradeoff(),
        **({"Required": " and ".join(run.require)} if run.require else {}),
    }
