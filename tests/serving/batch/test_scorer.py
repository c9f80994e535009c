from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import ARTICLE, SHELL
from support.scoring import read_rows, score, write_archive

from jsgate import Gate, Page
from jsgate.model.registry import load_bundle
from jsgate.serving.batch.loading import Loaded
from jsgate.serving.batch.scorer import Scorer

OUT = Path("out.jsonl")
BUNDLE = load_bundle(None)
PAGES = [
    Page(SHELL),
    Page(ARTICLE),
    Page(b"%PDF-1.7", content_type="application/pdf"),
    Page(SHELL, status=404),
]


@pytest.mark.parametrize("tradeoff", [{}, {"threshold": 0.0}, {"threshold": 1.0}, {"recall": 0.99}])
def test_rows_are_the_decisions_of_a_gate_with_the_same_settings(tradeoff):
    write_archive(Path("a.warc.gz"), 2)
    score("a.warc.gz", "-o", OUT, "--explain", *(f"--{name}={value}" for name, value in tradeoff.items()))
    for row, html in zip(read_rows(OUT), (SHELL, ARTICLE), strict=True):
        assert Gate(**tradeoff).decide(html, row["url"], explain=True).to_dict().items() <= row.items()


def test_a_budget_holds_exactly_over_all_inputs_and_workers_though_pages_tie():
    write_archive(Path("a.warc.gz"), 200)
    write_archive(Path("b.warc.gz"), 100, "b")
    score("a.warc.gz", "b.warc.gz", "-o", OUT, "--budget", 0.2, "--workers", 2)
    rows = read_rows(OUT)
    rendered = [row["probability"] for row in rows if row["action"] == "render"]
    assert len(rendered) == 60
    assert min(rendered) >= max(row["probability"] for row in rows if row["action"] == "static")


@given(st.lists(st.sampled_from(PAGES), max_size=12), st.floats(0, 1))
def test_a_budget_picks_the_pages_that_decide_many_picks(pages, budget):
    scorer = Scorer(BUNDLE, budget=budget)
    rows = scorer.within_budget([scorer.score(Loaded(None, page)) for page in pages])
    expected = Gate(BUNDLE).decide_many(pages, budget=budget)
    assert [(row["action"], row["reason"]) for row in rows] == [
        (each.action, each.reason) for each in expected
    ]


def test_a_budget_does_not_hold_back_a_render_that_a_selector_demands():
    scorer = Scorer(BUNDLE, budget=0.0, require=["h1"])
    rows = scorer.within_budget([scorer.score(Loaded(None, Page(html))) for html in (SHELL, ARTICLE)])
    assert [row["reason"] for row in rows] == ["required_missing", "required_present"]


def test_a_fault_on_one_page_costs_that_page_alone(monkeypatch):
    decide = Gate.decide
    monkeypatch.setattr(
        Gate,
        "decide",
        lambda gate, html, url, *rest, **options: decide(gate, html) if url[-1] != "1" else 1 / 0,
    )
    write_archive(Path("a.warc.gz"), 3)
    score("a.warc.gz", "-o", OUT)
    rows = read_rows(OUT)
    assert [row["action"] for row in rows] == ["render", None, "static"]
    assert "ZeroDivisionError" in rows[1]["error"]


def test_more_archives_than_workers_give_the_rows_of_one_process():
    archives = [f"{number}.warc.gz" for number in range(5)]
    for number, name in enumerate(archives):
        write_archive(Path(name), 10 + 40 * number)
    for workers in (1, 2):
        score(*archives, "-o", f"{workers}.jsonl", "--workers", workers)
    assert len(read_rows(Path("2.jsonl"))) == 450
    assert Path("2.jsonl").read_bytes() == Path("1.jsonl").read_bytes()
