"""A job's summary as an HTML page with charts."""

from collections.abc import Mapping, Sequence

from jsgate.extras import needs_extra
from jsgate.files.report import Section, render_report
from jsgate.serving.batch.summary import Group, ScoreSummary

with needs_extra("report"):
    from matplotlib.figure import Figure

_RENDER, _OTHER = "#d95f02", "#4c78a8"
_LABEL_LENGTH = 36


def summary_report(summary: ScoreSummary, output: str) -> str:
    actions = [
        Group(name, count, count if name == "render" else 0) for name, count in summary.actions.items()
    ]
    charted: Mapping[str, Sequence[Group]] = {
        "action": actions,
        "framework": summary.frameworks,
        "site": summary.sites,
    }
    sections = [Section("Result", " ".join([f"Rows in {output}: {summary.rows:,}.", *summary.sentences()]))]
    if summary.warnings:
        sections.append(Section("Warnings", table=(["warning"], [[text] for text in summary.warnings])))
    for name, table in summary.tables().items():
        figure = _bars(charted[name]) if name in charted else None
        sections.append(Section(f"By {name}", table=table, figure=figure))
    return render_report("jsgate score", sections)


def _bars(groups: Sequence[Group]) -> Figure:
    figure = Figure(figsize=(10, 1 + 0.2 * len(groups)), layout="constrained")
    axes, places = figure.subplots(), range(len(groups))
    axes.barh(places, [group.pages for group in groups], color=_OTHER, label="no browser")
    axes.barh(places, [group.renders for group in groups], color=_RENDER, label="render")
    # A site's name is crawled text: the font may lack its letters, and a `$` must not start a formula.
    axes.set_yticks(places, [ascii(group.name)[1:-1][:_LABEL_LENGTH] for group in groups], parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel("pages")
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure
