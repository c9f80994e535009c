"""A job's summary as an HTML page."""

from collections.abc import Sequence

from ada_url import idna

from jsgate.extras import needs_extra
from jsgate.files.report import Section, render_report
from jsgate.serving.batch.summary import Group, RenderSite, ScoreSummary, Table

with needs_extra("report"):
    from matplotlib.figure import Figure

_RENDER, _OTHER = "#d95f02", "#4c78a8"
_MOST_INPUTS = 10
_REASONS = {
    "empty_shell": "The page is nearly empty until its app starts.",
    "empty_containers": "A list, section or menu is still to be filled.",
    "embedded_json": "The missing text is in the page as data. Read that, and you may skip the browser.",
    "unfilled_template": "{{ }} placeholders are showing.",
    "script_content": "There are other signs that script adds content.",
    "low_threshold": "Unlikely to need a browser, but your trade-off reaches it.",
    "required_missing": "An element that you require is missing.",
}


def summary_report(summary: ScoreSummary, output: str) -> str:
    tables = summary.tables()
    sections = [Section("Result", " ".join(summary.sentences()))]
    if summary.warnings:
        sections.append(Section("Warnings", table=(["warning"], [[text] for text in summary.warnings])))
    if sites := tables.get("site"):
        rows = [
            [_readable(site), *row[1:]] for site, row in zip(summary.render_sites, sites.rows, strict=True)
        ]
        sections.append(Section("Which sites need a browser", "Most renders first.", (sites.header, rows)))
    if reasons := tables.get("reason"):
        rows = [[*row, _REASONS.get(row[0], "")] for row in reasons.rows]
        sections.append(Section("Why", table=([*reasons.header, "meaning"], rows)))
    cost = "Costs are in plain fetches. Every page is fetched once, and a render comes on top of that."
    sections.append(Section("What it will cost", cost, summary.cost()))
    sections += [
        Section(f"Rows by {name}", table=tables[name]) for name in ("action", "error") if name in tables
    ]
    if summary.frameworks:
        sections.append(Section("By framework", table=tables["framework"], figure=_bars(summary.frameworks)))
    sections.append(Section("This run", table=_run_table(summary, output)))
    return render_report("Which pages need a browser", sections)


def _readable(site: RenderSite) -> str:
    """An international name in its own letters, and in ASCII since two names can look alike."""
    name = idna.decode(site.name) if "xn--" in site.name else site.name
    return site.name if name == site.name else f"{name} ({site.name})"


def _run_table(summary: ScoreSummary, output: str) -> Table:
    run = summary.run
    more = f" and {len(run.inputs) - _MOST_INPUTS:,} more" if len(run.inputs) > _MOST_INPUTS else ""
    facts = {
        "Input": ", ".join(run.inputs[:_MOST_INPUTS]) + more,
        "Result": f"{output}, {summary.rows:,} rows",
        "Date": run.date,
        "Model": f"{', '.join(summary.models) or 'not used'} (jsgate {run.release})",
        "Trade-off": run.tradeoff(),
    }
    return Table(("setting", "value"), list(facts.items()))


def _bars(frameworks: Sequence[Group]) -> Figure:
    figure = Figure(figsize=(6, 1 + 0.22 * len(frameworks)), layout="constrained")
    axes, names = figure.subplots(), [group.name for group in frameworks]
    axes.barh(names, [group.pages for group in frameworks], color=_OTHER, label="no browser")
    axes.barh(names, [group.renders for group in frameworks], color=_RENDER, label="render")
    axes.invert_yaxis()
    axes.set_xlabel("pages")
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure
