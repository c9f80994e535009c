"""Sets out an evaluation as an HTML report, which opens with any warnings and the trade-offs to choose from."""

from collections.abc import Sequence
from datetime import UTC, datetime

from jsgate.files.report import Section, render_report
from jsgate.training.evaluation import plots, tables
from jsgate.training.evaluation.evaluator import Evaluation

_TRADEOFFS = """\
Pass one of these options to check, score, serve or crawl, or give it to Gate as a keyword. A page is rendered when \
its probability reaches the threshold. Recall is the share of the pages needing a browser that get one, and precision \
the share of renders that gain something.

Of these pages, {needing:.0%} need a browser. Where fewer do, precision and the share rendered will be lower, and a \
budget will go further. --recall leaves a margin for harder sites, so it often finds more than it names. \
A budget has no fixed threshold: the table shows the one that it came to here."""

_EVIDENCE = {
    "rendered": "the page was opened in a browser, and the two copies were compared. This is the surest kind.",
    "gold-text": "a benchmark's reference text is in the static page. Script might still add to it.",
    "model-labelled": "a language model judged the static HTML, and nothing was rendered.",
}


def report_sections(evaluation: Evaluation) -> list[Section]:
    bundle, headline, scored = evaluation.model.bundle, evaluation.headline, evaluation.scored
    threshold = bundle.calibration.threshold
    # The scores may cover only the rendered pages, while the breakdowns cover all of them and say so.
    from_all = f"From all {len(scored.rows):,} labelled pages."
    errors = tables.worst_errors(scored)
    scope = f"At the default threshold. {evaluation.trial.method} {evaluation.scope}"
    if any(interval == "-" for *_, interval in evaluation.summary[1]):
        scope += " A dash means that these pages are too few to show how far a score could vary."
    sections = [
        Section(
            "Choose a trade-off",
            _TRADEOFFS.format(needing=headline.labels.mean()),
            tables.tradeoffs(headline, bundle.calibration),
        ),
        Section("Scores", scope, evaluation.summary),
    ]
    if (comparison := evaluation.comparison) and comparison.is_possible:
        sections.append(
            Section("Comparison", f"{comparison.verdict}\n\n{comparison.scope}", comparison.table)
        )
    if warnings := evaluation.warnings:
        sections.insert(0, Section("Warnings", "\n\n".join(text[0].upper() + text[1:] for text in warnings)))
    return [
        *sections,
        Section(
            "Precision and recall",
            "A lower threshold finds more of the pages that need a browser, and wastes more renders.",
            figure=plots.precision_recall(headline, threshold),
        ),
        Section(
            "Recall against budget",
            "What a budget finds among these pages. On other traffic the curve will differ.",
            figure=plots.recall_against_budget(headline),
        ),
        Section(
            "Calibration",
            "One dot for each tenth of probability. A small dot holds few pages, so it strays by chance.",
            figure=plots.calibration(headline),
        ),
        Section("By evidence", _explain_evidence(evaluation, from_all), tables.by_evidence(scored)),
        Section(
            "By framework",
            f'The main framework that the table names for each page. "{tables.NO_FRAMEWORK}" means that it names '
            f"none that jsgate recognises. {from_all}",
            tables.by_framework(scored),
        ),
        Section(
            "By site", f"The sites with the most wrong decisions first. {from_all}", tables.by_site(scored)
        ),
        Section("Worst errors", f"The wrong decisions of which the model was surest. {from_all}", errors)
        if errors[1]
        else Section("Worst errors", "None."),
        Section(
            "Importance",
            "The signals that the trees rely on most. The reference in the docs says what each one means.",
            figure=plots.importance(bundle),
        ),
    ]


def evaluation_report(evaluation: Evaluation, sections: Sequence[Section], source: str) -> str:
    """`source` says which tables the pages came from."""
    bundle = evaluation.model.bundle
    facts = {
        "Model": f"{evaluation.model.name} ({bundle.version})",
        "Default threshold": f"{bundle.calibration.threshold:.3f}",
        "Pages": f"{len(evaluation.headline.rows):,}, from {source}",
        "Date": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    }
    return render_report("jsgate evaluation", sections, facts)


def _explain_evidence(evaluation: Evaluation, from_all: str) -> str:
    kinds = {row.evidence for row in evaluation.scored.rows}
    meanings = [f'"{kind}": {meaning}' for kind, meaning in _EVIDENCE.items() if kind in kinds]
    if not kinds <= _EVIDENCE.keys():
        meanings.append("Any other kind is a label from a labels file, for a page with no rendered copy.")
    return "\n\n".join([f"What each label rests on. {from_all}", *meanings])
