"""The model's quality on a corpus, out of fold, beside rules. Labels are those of the corpus's index.csv.

Usage: python benchmarks/quality.py CORPUS [--peers FILE]
FILE is a Python file whose PEERS maps names to functions of (html, url).
"""

import argparse
import csv
import runpy
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from jsgate import Page, rules
from jsgate.cli.terminal import print_table
from jsgate.datasets.labelling.captures import read_captures
from jsgate.training.examples import Examples
from jsgate.training.fitting import Trainer, fit
from jsgate.training.reference import cutout_rows, reference_rows
from jsgate.training.scores import MEANINGS, Scored

SEEDS = (0, 1, 2)


def figures(scored):
    def rendered(keep):
        return scored.where(keep).renders.mean()

    return {MEANINGS[name]: value for name, value in scored.headline().metrics().items()} | {
        "Paired static pages sent to the browser": rendered(
            lambda r: r.evidence == "rendered" and r.label == "static"
        ),
        "Paired render pages of 50+ words found": rendered(
            lambda r: r.evidence == "rendered" and r.label == "render" and r.static_words >= 50
        ),
        "Gold-text pages sent to the browser": rendered(lambda r: r.evidence == "gold-text"),
        "Model-labelled render pages found": rendered(
            lambda r: r.evidence == "model-labelled" and r.label == "render"
        ),
    }


def report_cuts(corpus, rows):
    """Scores cut pages with models that have seen neither them nor anything of their site."""
    cuts = list(cutout_rows(corpus, for_training=False))
    groups = {row.group for row in cuts}
    known = [row for row in rows if row.group not in groups]
    models = {"with cutouts": fit(known), "without": fit(row for row in known if not row.synthetic)}
    examples = Examples(replace(row, synthetic=False) for row in cuts)
    scored = [Scored.by_model(bundle, examples) for bundle in models.values()]
    print("\nStatic pages with their main content cut out (synthetic): share sent to the browser")
    print_table(
        ("left in its place", "pages", *(f"trained {name}" for name in models)),
        [
            (kind, len(parts[0].rows), *(f"{part.renders.mean():.0%}" for part in parts))
            for kind in sorted({row.evidence for row in cuts})
            if (parts := [each.where(lambda row, kind=kind: row.evidence == kind) for each in scored])
        ],
    )


def report_outcomes(labels, ruled):
    special = [url for url, label in labels.items() if label in ("redirect", "blocked")]
    others = [url for url, label in labels.items() if label in ("render", "static")]
    print()
    for kind in ("redirect", "blocked"):
        right = [ruled[url] == kind for url in special if labels[url] == kind]
        print(f"{kind} pages decided so: {sum(right)} of {len(right)}")
    print(
        f"other pages taken for them: {sum(ruled[url] in ('redirect', 'blocked') for url in others)} of {len(others)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peers")
    arguments = parser.parse_args()
    peers = runpy.run_path(arguments.peers)["PEERS"] if arguments.peers else {}
    with (arguments.corpus / "index.csv").open(encoding="utf-8") as index:
        labels = {row["url"]: row["label"] for row in csv.DictReader(index)}
    rows = [row if row.synthetic else replace(row, label=labels[row.url] or None) for row in reference_rows()]

    ruled, by_rule = {}, defaultdict(dict)
    for capture in read_captures([arguments.corpus]):
        url, page = capture.url, Page(capture.response.body, capture.url, capture.response.content_type)
        survey = rules.survey_if_html(page)
        ruling = rules.rule(page, survey, likely=True) if survey else rules.rule_without_html(page)
        ruled[url] = ruling and ruling.action
        by_rule["bare + framework"][url] = bool(survey and survey.looks_like_shell)
        for name, peer in peers.items():
            by_rule[name][url] = peer(page.html, url)

    runs = [Trainer(Examples(rows), seed).out_of_fold() for seed in SEEDS]
    pages = runs[0].rows
    open_to_model = np.array([not ruled[row.url] for row in pages])
    gated = [figures(replace(run, renders=run.renders & open_to_model)) for run in runs]
    columns = {"jsgate": {name: np.mean([run[name] for run in gated]) for name in gated[0]}}
    for name, answers in by_rule.items():
        renders = np.array([answers[row.url] for row in pages])
        columns[name] = figures(replace(runs[0], renders=renders, probabilities=renders.astype(float)))
        for ranked in ("average_precision", "static_rendered_at_90_recall", "calibration_error"):
            del columns[name][MEANINGS[ranked]]
    print_table(
        ("", *columns),
        [
            (name, *(f"{each[name]:.3f}" if name in each else "-" for each in columns.values()))
            for name in gated[0]
        ],
    )
    report_outcomes(labels, ruled)
    report_cuts(arguments.corpus, rows)


if __name__ == "__main__":
    main()
