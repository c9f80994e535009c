"""What one round of learning from renders gives the model alone, on the same sites and on others.

    python benchmarks/retraining.py SITES [--cache FILE]

It starts from a model that has seen none of the recorded sites. The sites are dealt into three groups, and each
group in turn is left alone. The first half of every other site is crawled with site memory, and the rows that this
leaves go through the steps of `jsgate retrain`. The stored renders stand in for a browser.
"After" is the new model, whether or not it was promoted.
"""

import argparse
import pickle
from pathlib import Path
from tempfile import TemporaryDirectory

from site_memory.recorded import read_sites

from jsgate import Gate
from jsgate.features.html.sites import site_of
from jsgate.files.training_rows import RowReader
from jsgate.training.examples import Examples
from jsgate.training.fitting import Trainer
from jsgate.training.reference import reference_rows, without_sites
from jsgate.training.retraining import Retraining, latest_rows
from jsgate.training.trained_model import TrainedModel

GROUPS = 3


def prepare(folder):
    """The sites, the reference data without them, and the model that is fitted on that."""
    sites = read_sites(folder)
    names = {site.group for site in sites} | {site_of(page.url) for site in sites for page in site.pages}
    reference = without_sites(reference_rows(), names)
    trainer = Trainer(Examples(reference))
    return sites, reference, TrainedModel.from_folds(trainer.bundle(), trainer.out_of_fold())


def halves(site):
    middle = len(site.pages) // 2
    return site.pages[:middle], site.pages[middle:]


def crawl(sites, model):
    """The rows that a crawl of each site's first half leaves."""

    def visit(page):
        if gate.decide(page.static, page.url, page.content_type).needs_js:
            gate.observe(page.url, page.static, page.rendered, page.content_type)

    with TemporaryDirectory() as folder:
        gate = Gate(model, save_rows=folder)
        for site in sites:
            untried = {page.url: page for page in halves(site)[0]}
            for page in untried.values():
                visit(page)
            while again := gate.look_again(untried):
                for url in again:
                    visit(untried.pop(url))
        gate.rows.flush()
        return latest_rows(RowReader(folder))


def decisions(model, pages):
    """Each page's label, and whether the gate renders it with no site memory."""
    gate = Gate(model)
    return [(page.label, gate.decide(page.static, page.url, page.content_type).needs_js) for page in pages]


def share(results, label):
    rendered = [needs_js for each, needs_js in results if each == label]
    return f"{sum(rendered) / len(rendered):6.1%} ({sum(rendered)} of {len(rendered)})"


def measure(sites, reference, start):
    results = {
        (pages, when): [] for pages in ("second halves", "unseen sites") for when in ("before", "after")
    }
    for group in range(GROUPS):
        crawled = [site for at, site in enumerate(sites) if at % GROUPS != group]
        job = Retraining(crawl(crawled, start.bundle), reference, start, floor=start)
        contest = job.contest
        print(
            f"Round {group + 1}: {len(crawled)} sites left {len(job.pages)} rows. On the {len(job.later)} later ones, "
            f"(missed, wasted) went from {contest.mistakes(contest.baseline)} to "
            f"{contest.mistakes(contest.challenger)}, p = {contest.p_value:.2g}: {job.objection or 'promoted'}.",
            flush=True,
        )
        models = {"before": start.bundle, "after": job.trainer.bundle()}
        for when, model in models.items():
            results["second halves", when] += decisions(
                model, [p for site in crawled for p in halves(site)[1]]
            )
            results["unseen sites", when] += decisions(
                model, [p for site in sites[group::GROUPS] for p in site.pages]
            )
    for (pages, when), found in results.items():
        print(f"{pages:14}{when:7}found {share(found, 'render'):22}wasted {share(found, 'static')}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the pages and the first model between runs")
    arguments = parser.parse_args()
    cache = arguments.cache
    prepared = pickle.loads(cache.read_bytes()) if cache and cache.exists() else prepare(arguments.sites)
    if cache and not cache.exists():
        cache.write_bytes(pickle.dumps(prepared))
    measure(*prepared)


if __name__ == "__main__":
    main()
