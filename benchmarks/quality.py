"""The gate's quality on a batch of sites that the model was not trained on, beside simple rules.

    python benchmarks/quality.py CORPUS [--held-out BATCH] [--peers FILE]

It trains the shipped recipe on the reference data without the batch, and decides the batch's pages in CORPUS. Their
labels are those of the corpus's index.csv. Only totals are printed, so that nothing is designed on the batch's errors.
It then scores the other batches out of fold. FILE is a Python file whose PEERS maps names to functions of (html, url).
"""

import argparse
import csv
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np

from jsgate import Gate
from jsgate.cli.terminal import print_table
from jsgate.datasets.labelling.captures import read_captures
from jsgate.features.extract import survey_page
from jsgate.features.html.sites import site_of
from jsgate.training.examples import Examples
from jsgate.training.fitting import Trainer
from jsgate.training.reference import reference_rows, without_sites
from jsgate.training.scores import MEANINGS, Scored

RECALLS = (0.8, 0.9, 0.95)
LONG_WORDS = 200
RESAMPLES = 1000


def read_index(corpus):
    with (corpus / "index.csv").open(encoding="utf-8") as index:
        return {row["url"]: row for row in csv.DictReader(index)}


class Batch:
    """The render and static pages of one batch."""

    def __init__(self, corpus, name):
        index = {url: row for url, row in read_index(corpus).items() if row["batch"] == name}
        self.names = {row["group"] for row in index.values()} | set(map(site_of, index))
        """Its groups and sites, none of which training may see."""
        wanted = {url for url, row in index.items() if row["label"] in ("render", "static")}
        self.pages = [capture.response for capture in read_captures([corpus]) if capture.url in wanted]
        rows = [index[page.url] for page in self.pages]
        self.labels = np.array([row["label"] == "render" for row in rows])
        self.long = np.array([float(row["static_words"] or 0) >= LONG_WORDS for row in rows])
        groups, group_of = np.unique([row["group"] for row in rows], return_inverse=True)
        self.groups = len(groups)
        draws = np.random.default_rng(0).multinomial(self.groups, [1 / self.groups] * self.groups, RESAMPLES)
        # The first row of weights is the batch itself, and each other row a resample of its groups.
        self._weights = np.vstack([np.ones(len(rows)), draws[:, group_of]])

    def decisions(self, bundle, **options):
        gate = Gate(bundle, **options)
        return [gate.decide(page.body, page.url, page.content_type) for page in self.pages]

    def figures(self, renders):
        """Each figure with its 95% interval."""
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


def report_held_out(batch, bundle, rivals):
    decisions = batch.decisions(bundle)
    answers = {"jsgate": [decision.needs_js for decision in decisions]}
    for recall in RECALLS:
        answers[f"recall={recall}"] = [each.needs_js for each in batch.decisions(bundle, recall=recall)]
    answers |= {name: [rival(page.body, page.url) for page in batch.pages] for name, rival in rivals.items()}
    figures = {name: batch.figures(renders) for name, renders in answers.items()}
    print(f"{len(batch.pages)} pages of {batch.groups} held-out groups; {batch.labels.sum()} need a browser")
    print_table(("", *figures["jsgate"]), [(name, *each.values()) for name, each in figures.items()])
    probabilities = np.array([decision.probability for decision in decisions])
    metrics = Scored(batch.pages, batch.labels, probabilities, np.array(answers["jsgate"])).metrics()
    for name in ("average_precision", "calibration_error"):
        print(f"{MEANINGS[name]}: {metrics[name]:.3f}")


def report_folds(scored, calibration):
    """The model's own scores, without the rules, by batch and by what the labels rest on."""
    runs = {"jsgate": scored} | {
        f"recall={recall}": replace(
            scored, renders=scored.probabilities >= calibration.threshold_for_recall(recall)
        )
        for recall in RECALLS
    }
    table = []
    for kind in sorted({(row.batch, row.evidence) for row in scored.rows}):
        for name, run in runs.items():
            part = run.where(lambda row, kind=kind: (row.batch, row.evidence) == kind)
            shares = (part.renders[part.labels == label] for label in (True, False))
            f1 = f"{part.metrics()['f1']:.3f}" if part.has_both_labels else "-"
            table.append((*kind, name, f1, *(f"{each.mean():.1%}" if len(each) else "-" for each in shares)))
    print("\nThe other batches, out of fold and without the rules")
    print_table(("batch", "evidence", "", "F1", "found", "static pages rendered"), table)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--held-out", default="c")
    parser.add_argument("--peers")
    arguments = parser.parse_args()
    batch = Batch(arguments.corpus, arguments.held_out)
    trainer = Trainer(Examples(without_sites(reference_rows(), batch.names)))
    bundle = trainer.bundle()
    rivals = {"bare + framework": lambda html, url: survey_page(html, url).looks_like_shell}
    rivals |= runpy.run_path(arguments.peers)["PEERS"] if arguments.peers else {}
    report_held_out(batch, bundle, rivals)
    report_folds(trainer.out_of_fold(), bundle.calibration)


if __name__ == "__main__":
    main()
