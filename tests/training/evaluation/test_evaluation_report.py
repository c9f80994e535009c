from dataclasses import replace

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser
from support.models import flipped, small_rows, trained_model

from jsgate.model.bundle import Calibration
from jsgate.training.evaluation import tables
from jsgate.training.evaluation.evaluator import evaluate
from jsgate.training.evaluation.report import evaluation_report, report_sections
from jsgate.training.scores import Scored


def test_the_report_gives_the_threshold_explains_evidence_and_says_which_pages_each_part_covers():
    model = trained_model(small_rows())
    unrendered = [replace(row, evidence="gold-text") for row in flipped(small_rows("例え", 1))]
    evaluation = evaluate(model, small_rows("fresh", 3) + unrendered)
    sections = {section.heading: section for section in report_sections(evaluation)}
    assert "6 pages with a rendered copy from 3 sites; 3 of the pages need" in sections["Scores"].text
    assert all("all 8 labelled pages" in sections[name].text for name in ("By evidence", "Worst errors"))
    assert "reference text is in the static page" in sections["By evidence"].text
    assert sections["By site"].table[1][0][0] == "例え0"
    report = LexborHTMLParser(evaluation_report(evaluation, [sections["Choose a trade-off"]], "mine.parquet"))
    assert f"{model.bundle.calibration.threshold:.3f}" in [fact.text() for fact in report.css("dd")]
    assert "--recall 0.95" in [option.text() for option in report.css("td code")]


@pytest.mark.parametrize(("sites", "warned"), [(3, True), (30, False)])
def test_scores_from_a_few_pages_come_after_a_warning(sites, warned):
    first = report_sections(evaluate(trained_model(small_rows()), small_rows("fresh", sites)))[0]
    assert ("too few pages to be trusted: 3 that need a browser" in first.text) == warned
    assert (first.heading == "Warnings") == warned


def test_the_options_match_a_case_worked_by_hand():
    probabilities = np.array([0.95, 0.85, 0.65, 0.25, 0.05])
    scored = Scored(small_rows()[:5], np.array([1, 1, 0, 1, 0], bool), probabilities, probabilities >= 0.6)
    calibration = Calibration(1, 0, 0.6, (1, 0.9, 0.8, 0.4, 0.2, 0))
    rows = {option: rest for option, *rest in tables.tradeoffs(scored, calibration)[1]}
    assert rows["none (default)"] == ["0.600", "67%", "67%", "60%"]
    assert rows["--recall 0.8"] == ["0.200", "100%", "75%", "80%"]
    assert rows["--threshold 0.7"] == ["0.700", "67%", "100%", "40%"]
    assert rows["--budget 0.5"] == ["0.850", "67%", "100%", "40%"]
    assert "--budget 0.1" not in rows


@pytest.mark.parametrize(
    ("stack", "framework"),
    [
        ("next-app+react", "next"),
        ("vite+vitepress", "vitepress"),
        ("vite+vue", "vue"),
        ("cra", "react"),
        ("WordPress", "wordpress"),
        ("recipe", tables.NO_FRAMEWORK),
        ("", tables.NO_FRAMEWORK),
    ],
)
def test_a_stack_folds_into_one_real_framework(stack, framework):
    assert tables.framework_of(stack) == framework


def test_a_long_breakdown_ends_with_the_rest_and_loses_no_page():
    rows = small_rows(sites=40)
    labels = np.array([row.label == "render" for row in rows])
    _, sites = tables.by_site(Scored(rows, labels, labels * 1.0, labels))
    assert (sites[-1][0], sum(int(pages) for _, pages, *_ in sites)) == ("25 others", 80)
