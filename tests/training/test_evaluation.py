from dataclasses import replace

import pytest
from selectolax.lexbor import LexborHTMLParser
from support.models import flipped, small_rows

from jsgate import InputError
from jsgate.training.evaluation import evaluate
from jsgate.training.fitting import fit


@pytest.fixture(scope="module")
def bundle():
    return fit(small_rows())


def test_the_report_says_which_pages_each_part_covers(bundle):
    unrendered = [replace(row, evidence="guess") for row in flipped(small_rows("guessed", 1))]
    report = LexborHTMLParser(evaluate(bundle, small_rows("fresh", 3) + unrendered).report())
    scores, *_, errors, evidence, frameworks = (paragraph.text() for paragraph in report.css("h2 + p"))
    assert "6 pages with a rendered copy from 3 sites; 3 of the pages need a browser" in scores
    assert all("all 8 labelled pages" in text for text in (errors, evidence, frameworks))
    assert [cell.text() for cell in report.css("th:first-child")] == ["metric", "url", "evidence", "stack"]


def test_a_table_older_than_the_model_is_scored_with_a_warning(bundle):
    rows = small_rows("fresh", 3)
    assert "lacks" not in evaluate(bundle, rows).method
    old = [replace(row, features={k: v for k, v in row.features.items() if k != "words"}) for row in rows]
    assert "lacks 1 of its signals" in evaluate(bundle, old).method


def test_one_class_among_the_unseen_sites_is_not_blamed_on_the_whole_table(bundle):
    with pytest.raises(InputError, match=r"not trained on \(there is only one class.*--holdout"):
        evaluate(bundle, small_rows() + small_rows("fresh")[:1])
