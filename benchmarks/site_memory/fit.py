"""Fits site memory's policy on two thirds of the recorded sites, and writes it into the package.

    python benchmarks/site_memory/fit.py SITES [--cache FILE]

The weights are logistic regressions on what memory knew at each page of a replayed crawl. Since that depends
on the policy, replaying and fitting alternate. Each threshold is then chosen in turn from a few values. The
replay here leaves out the file and the audits; `measure.py` uses the real gate.
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from generated import generated_site
from recorded import ORDERS, load, read_site, split
from scipy.optimize import minimize
from scipy.special import expit
from scoring import HEADINGS, Crawl, score

from jsgate import Page
from jsgate.judge import Judge
from jsgate.memory.amounts import SLIGHT, Amount, own_reach
from jsgate.memory.evidence import Evidence
from jsgate.memory.policy import SHELL_WORDS, SHIPPED, Policy, Weights, may_be_repeat
from jsgate.memory.repeats import compare_with_site
from jsgate.memory.signs import Signs, read

ROUNDS = 3
# The model will meet sites whose signs it does not know. So that the policy does not lean on its luck with
# these few, each site is also crawled with the model made blind.
BLIND_ORDERS = 1
# Each weight keeps the direction that its sign's meaning gives it, and is drawn towards 0.
DIRECTIONS = Signs(*[1] * len(Signs._fields))._replace(model_where_known=-1, cleared=-1)
SHRINKAGE = 1.0
# The targets are 2% missed, 3% of the text lost and 8% wasted, and each is costed by its target.
COST_OF_MISSING, COST_OF_LOSING = 8 / 2, 8 / 3
# Staying within these shares, which leave room for the audits, comes before all else.
MOST_WASTED, MOST_WASTED_IF_LARGE = 0.075, 0.022
# `skip_repeats` skips as much as it can while it keeps this share of the default's text and links.
LEAST_KEPT = 0.98
GRID = {
    "render_from": (0.08, 0.12, 0.16, 0.2),
    "first_check_from": (0.005, 0.01, 0.02),
    "check_from": (0.2, 0.4, 0.8),
    "untried_check_from": (0.015, 0.03, 0.06, 0.12),
    "settling": (0, 0.5, 1),
}
# The recorded sites are too short to show how soon a large section is checked, so a generated one has a say.
GENERATED_PAGES, GENERATED_SEED, GENERATED_WEIGHT = 1500, 1, 0.25
REPEAT_GRID = (0.3, 0.2, 0.15, 0.1, 0.05)
_FOLLOW_THE_VOTE = Weights(0, Signs(*[0] * len(Signs._fields))._replace(model=0.5, vote=3))
START = Policy(
    _FOLLOW_THE_VOTE,
    _FOLLOW_THE_VOTE,
    render_from=0.12,
    first_check_from=0.005,
    check_from=0.4,
    untried_check_from=0.06,
    settling=1,
    repeat_below=0.1,
)


class Replay:
    """One crawl of one site, with a second look at its end."""

    def __init__(self, policy, site, sketches, skip_repeats):
        self.policy, self.site, self.sketches, self.skip_repeats = policy, site, sketches, skip_repeats
        self.evidence, self.owners, self.waiting = defaultdict(Evidence), defaultdict(dict), Counter()
        self.rendered = set()

    def run(self, order, before_each=lambda replay, page: None):
        pages = [page for page in self.site.in_order(order) if self.sketches[page.url]]
        for page in pages:
            before_each(self, page)
            if not self._visit(page):
                self.waiting[self.sketches[page.url].kind] += 1
        first_sight = set(self.rendered)
        while any([self._visit(page) for page in pages if page.url not in self.rendered]):  # noqa: C419
            pass
        return Crawl(first_sight, self.rendered)

    def _visit(self, page):
        sketch = self.sketches[page.url]
        evidence = self.evidence[sketch.site]
        advice = self.policy.advise(
            evidence, sketch, 1 + self.waiting[sketch.kind], skip_repeats=self.skip_repeats
        )
        threshold = min(self.site.model.calibration.threshold, advice.render_from)
        if advice.repeat or not (advice.probability >= threshold or advice.worth_a_check):
            return False
        self.rendered.add(page.url)
        self.waiting[sketch.kind] = 0
        render = page.finding and compare_with_site(page.finding, sketch, evidence, self.owners[sketch.site])
        evidence.add(sketch, render, check=advice.probability < threshold)
        return True


class Tuner:
    def __init__(self, sites):
        self.sites = sites
        pages = generated_site(GENERATED_PAGES, GENERATED_SEED).pages
        self.generated = read_site("generated", [(*page[:4], (), ()) for page in pages])
        self.generated.model = sites[0].model
        self.sketches = {
            page.url: judge.sketch(Page(page.static, page.url, page.content_type))
            for site in (*sites, self.generated)
            for judge in [Judge(site.model, None)]
            for page in site.pages
        }
        self.blind_sketches = self._blinded()

    def _blinded(self):
        """As a model would see the pages that gives all but shells the score of some static page."""
        rng = random.Random(0)
        static = [
            self.sketches[page.url] for site in self.sites for page in site.pages if page.label == "static"
        ]
        scores = [sketch.probability for sketch in static if sketch and not sketch.likely]
        return {
            url: sketch._replace(probability=rng.choice(scores), likely=False)
            if sketch and sketch.size.main_words >= SHELL_WORDS
            else sketch
            for url, sketch in self.sketches.items()
        }

    def crawls(self, policy, *, skip_repeats=False, blind=BLIND_ORDERS, **hooks):
        views = [self.sketches] * ORDERS + [self.blind_sketches] * blind
        return [
            (site, Replay(policy, site, sketches, skip_repeats).run(order, **hooks))
            for site in self.sites
            for order, sketches in enumerate(views)
        ]

    def fit(self):
        policy = START
        for _ in range(ROUNDS):
            policy = replace(policy, needs_browser=regress(self.examples(policy, own=False)))
        for name, values in [*GRID.items()] * 2:
            policy = min((replace(policy, **{name: value}) for value in values), key=self.cost)
        for _ in range(ROUNDS):
            policy = replace(policy, has_own_gain=regress(self.examples(policy, own=True)))
        policies = [replace(policy, repeat_below=value) for value in REPEAT_GRID]
        return next(filter(self.keeps_enough, policies), policies[-1])

    def examples(self, policy, *, own):
        """The signs at each page, and whether it needed a browser or, with `own`, had something new."""
        examples = []

        def note(replay, page):
            sketch = replay.sketches[page.url]
            evidence, given = replay.evidence[sketch.site], replay.owners[sketch.site]
            if page.label not in ("render", "static") or not evidence.rendered:
                return
            if own and not may_be_repeat(evidence, sketch):
                return
            answer = page.label == "render"
            if own:
                new = [amount for piece, amount in page.finding.pieces.items() if piece not in given]
                answer = own_reach(Amount(*map(sum, zip(*new, strict=True)))) >= SLIGHT
            examples.append((read(evidence, sketch, own=own).signs, answer))

        self.crawls(policy, skip_repeats=own, before_each=note)
        return examples

    def cost(self, policy):
        recorded = score(self.crawls(policy))
        replays = [Replay(policy, self.generated, self.sketches, False).run(order) for order in range(ORDERS)]
        generated = score([(self.generated, crawl) for crawl in replays])
        excess = max(0, recorded.wasted - MOST_WASTED) + max(0, generated.wasted - MOST_WASTED_IF_LARGE)
        return excess, _cost(recorded) + GENERATED_WEIGHT * _cost(generated)

    def keeps_enough(self, policy):
        result, default = (score(self.crawls(policy, skip_repeats=skip)) for skip in (True, False))
        return min(result.text / default.text, result.links / default.links) >= LEAST_KEPT


def _cost(result):
    return COST_OF_MISSING * (1 - result.found) + COST_OF_LOSING * (1 - result.text) + result.wasted


def regress(examples):
    signs = np.array([(1, *signs) for signs, _ in examples], float)
    answers = np.array([answer for _, answer in examples], float)

    def loss(weights):
        # Each page is among the examples once for each order.
        scores, slopes = signs @ weights, np.r_[0, weights[1:]]
        value = (np.logaddexp(0, scores) - answers * scores).sum() / ORDERS + SHRINKAGE * slopes @ slopes / 2
        return value, signs.T @ (expit(scores) - answers) / ORDERS + SHRINKAGE * slopes

    bounds = [(None, None), *((0, None) if direction > 0 else (None, 0) for direction in DIRECTIONS)]
    intercept, *slopes = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(2).tolist()
    return Weights(intercept, Signs(*slopes))


def write(policy):
    figures = {
        name: {"intercept": value.intercept, **value.slopes._asdict()}
        if isinstance(value, Weights)
        else value
        for name, value in asdict(policy).items()
    }
    SHIPPED.write_text(json.dumps(figures, indent=1) + "\n", "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the compared pages and the models between runs")
    arguments = parser.parse_args()
    tuner = Tuner(split(load(arguments.sites, arguments.cache))[0])
    write(policy := tuner.fit())
    print(f"{'':14}{HEADINGS}")
    print(f"{'default':14}{score(tuner.crawls(policy, blind=0))}")
    print(f"{'skip_repeats':14}{score(tuner.crawls(policy, skip_repeats=True, blind=0))}")


if __name__ == "__main__":
    main()
