"""The gate's quality on a batch of sites that the model was neither designed nor trained on, beside rules.

Usage: python benchmarks/quality.py CORPUS [--peers FILE] [--held-out BATCH]
Labels and batches are those of the corpus's index.csv. FILE is a Python file whose PEERS maps names to
functions of (html, url). Only totals are printed, so that the batch stays unread.
"""

import argparse
import csv
import runpy
import tempfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from jsgate import Gate
from jsgate.cli.terminal import print_table
from jsgate.datasets.labelling.captures import read_captures
from jsgate.features.extract import survey_page
from jsgate.training.examples import Examples
from jsgate.training.fitting import FOLDS, Trainer, fit
from jsgate.training.reference import reference_rows
from jsgate.training.scores import MEANINGS, Scored

RECALLS = (0.8, 0.9, 0.95)
LONG_WORDS = 200
RESAMPLES = 1000


def read_index(corpus):
    with (corpus / "index.csv").open(encoding="utf-8") as index:
        return {row["url"]: row for row in csv.DictReader(index)}


def rows_without(groups):
    """The reference rows in which none of these groups has a part."""
    return [
        row
        for row in reference_rows()
        if row.group not in groups and not (row.synthetic and row.stack in groups)
    ]


def gate_for(bundle, **options):
    with tempfile.TemporaryDirectory() as folder:
        return Gate(bundle.save(folder), **options)


def fold_of(group):
    return zlib.crc32(group.encode()) % FOLDS


def fold_models(index):
    """For each fold of sites, the shipped recipe fitted and calibrated on all the other sites."""
    groups = {row["group"] for row in index.values()}
    return [fit(rows_without({group for group in groups if fold_of(group) == fold})) for fold in range(FOLDS)]


class Batch:
    """The render and static pages of one batch."""

    def __init__(self, corpus, index, name):
        wanted = {
            url for url, row in index.items() if row["batch"] == name and row["label"] in ("render", "static")
        }
        self.pages = [capture.response for capture in read_captures([corpus]) if capture.url in wanted]
        rows = [index[page.url] for page in self.pages]
        self.labels = np.array([row["label"] == "render" for row in rows])
        self.long = np.array([float(row["static_words"] or 0) >= LONG_WORDS for row in rows])
        sites, site_of = np.unique([row["group"] for row in rows], return_inverse=True)
        self.sites, self.folds = len(sites), [fold_of(row["group"]) for row in rows]
        draws = np.random.default_rng(0).multinomial(
            len(sites), np.full(len(sites), 1 / len(sites)), RESAMPLES
        )
        self._weights = np.vstack([np.ones(len(rows)), draws[:, site_of]])

    def decisions(self, bundles, **options):
        """Each page is decided by the bundle of its fold."""
        gates = [gate_for(bundle, **options) for bundle in bundles]
        return [
            gates[fold].decide(page.body, page.url, page.content_type)
            for page, fold in zip(self.pages, self.folds, strict=True)
        ]

    def figures(self, renders):
        """Each with its 95% interval from resampling whole sites."""
        renders, labels = np.array(renders), self.labels

        def share(part, whole):
            values = (self._weights @ part) / np.maximum(self._weights @ whole, 1e-9)
            return "{:.3f} ({:.2f} to {:.2f})".format(values[0], *np.quantile(values[1:], [0.025, 0.975]))

        return {
            "F1": share(2.0 * (renders & labels), 1.0 * renders + labels),
            "precision": share(renders & labels, renders),
            "recall": share(renders & labels, labels),
            f"recall, {LONG_WORDS}+ static words": share(renders & labels & self.long, labels & self.long),
            "static pages rendered": share(renders & ~labels, ~labels),
            "all pages rendered": share(renders, np.ones(len(labels))),
        }


def report(title, batch, bundles, rivals):
    decisions = batch.decisions(bundles)
    answers = {"jsgate": [decision.needs_js for decision in decisions]}
    for recall in RECALLS:
        answers[f"recall={recall}"] = [each.needs_js for each in batch.decisions(bundles, recall=recall)]
    answers |= {name: [rival(page.body, page.url) for page in batch.pages] for name, rival in rivals.items()}
    figures = {name: batch.figures(renders) for name, renders in answers.items()}
    print(f"\n{title}")
    print_table(("", *figures["jsgate"]), [(name, *each.values()) for name, each in figures.items()])
    probabilities = np.array([decision.probability for decision in decisions])
    metrics = Scored(batch.pages, batch.labels, probabilities, np.array(answers["jsgate"])).metrics()
    for name in ("average_precision", "calibration_error"):
        print(f"{MEANINGS[name]}: {metrics[name]:.3f}")


def report_folds(trainer, bundle):
    scored = trainer.out_of_fold()
    print(
        f"\nThe other batches, out of fold and without the rules: F1 {scored.headline().metrics()['f1']:.3f}"
    )
    cuts = {f"recall={recall}": bundle.calibration.threshold_for_recall(recall) for recall in RECALLS}
    runs = {"jsgate": scored} | {
        name: replace(scored, renders=scored.probabilities >= cut) for name, cut in cuts.items()
    }
    kinds = sorted({(row.evidence, row.label) for row in scored.rows})
    print_table(
        ("share rendered", *map(", ".join, kinds)),
        [
            (
                name,
                *(
                    f"{run.where(lambda row, kind=kind: (row.evidence, row.label) == kind).renders.mean():.1%}"
                    for kind in kinds
                ),
            )
            for name, run in runs.items()
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peers")
    parser.add_argument("--held-out", default="b")
    arguments = parser.parse_args()
    index = read_index(arguments.corpus)
    trainer = Trainer(
        Examples(rows_without({row["group"] for row in index.values() if row["batch"] == arguments.held_out}))
    )
    bundle = trainer.bundle()
    rivals = {"bare + framework": lambda html, url: survey_page(html, url).looks_like_shell}
    rivals |= runpy.run_path(arguments.peers)["PEERS"] if arguments.peers else {}
    batch = Batch(arguments.corpus, index, arguments.held_out)
    print(f"{len(batch.pages)} pages of {batch.sites} held-out sites; {batch.labels.sum()} need a browser")
    report("Trained without the batch", batch, [bundle] * FOLDS, rivals)
    report("Trained as the shipped model is, but without each page's site", batch, fold_models(index), {})
    report_folds(trainer, bundle)


if __name__ == "__main__":
    main()
