import json
import re
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support.scoring import score, write_archive

from jsgate import Decision, Failure, Gate
from jsgate.files.results import result_row
from jsgate.serving.batch.counting import RowCounter
from jsgate.serving.batch.report import summary_report
from jsgate.serving.batch.summary import Group, RenderSite, ScoreRun


def summarise(*outcomes):
    with closing(RowCounter()) as counter:
        for url, outcome in outcomes:
            counter.add(result_row(outcome, url=url, final_url=url, truncated=False))
        return counter.summary(ScoreRun(["urls.txt"], 0.5), 0, [])


def decision(action, *frameworks):
    return Decision(action, 0.5, "reason", frameworks=frameworks)


def test_every_share_is_of_the_usable_pages_and_the_rest_are_named_first():
    summary = summarise(
        ("https://www.a.example/", decision("render", "react", "vite")),
        ("https://a.example/about", decision("static", "react")),
        ("https://a.example/shop", decision("blocked", "react")),
        ("https://b.example/logo", decision("skip")),
        ("https://c.example/", Failure("no answer", "timeout")),
    )
    assert (summary.rows, summary.renders_saved, summary.errors) == (5, 1, {"timeout": 1})
    assert summary.frameworks == [Group("react", 2, 1, 1), Group("vite", 1, 1, 1)]
    assert summary.sites == [Group("a.example", 2, 1, 1)]
    assert summary.sentences() == [
        "Not usable: 3 of 5 pages (1 failed, 1 blocked, 1 skipped).",
        "Renders: 1 of 2 usable pages (50.0%), at a threshold of 0.5.",
        "Sites that need a browser: 1 of 1 with a usable page.",
        "Renders saved: 1 of 2 (50.0%).",
    ]
    assert summary.cost().rows[1] == ("Follow these decisions", "1", "12", "52")
    body = summary_report(summary, "out.csv").partition("<body>")[2]
    assert set(re.findall(r"\((\d+\.\d%)\)", body)) == {"50.0%", "100.0%"}


def test_a_job_with_no_usable_page_gives_no_share():
    summary = summarise(("https://c.example/", Failure("no answer", "timeout")))
    assert summary.sentences()[0] == "Not usable: 1 of 1 pages (1 failed)."
    assert "%" not in summary_report(summary, "out.csv").partition("<body>")[2]


def test_sites_are_listed_by_their_renders_with_the_reasons():
    large = [(f"https://large.example/{number}", decision("static")) for number in range(9)]
    reasons = ("embedded_json", "empty_shell", "empty_shell")
    app = [
        (f"https://app.example/{at}", Decision("render", 0.9, reason)) for at, reason in enumerate(reasons)
    ]
    summary = summarise(*large, *app)
    why = {"empty_shell": 2, "embedded_json": 1}
    assert summary.render_sites == [RenderSite("app.example", 3, 3, 3, why, "https://app.example/1")]
    assert summary.tables()["site"].rows == [
        ["app.example", "3", "3 (100.0%)", "3", "empty_shell 2, embedded_json 1"]
    ]


def test_a_budget_is_named_with_what_it_held_back():
    write_archive(Path("a.warc.gz"), 20)
    printed = score("a.warc.gz", "-o", "out.csv", "--budget", 0.1).stdout
    assert "at a budget of 10% of all decided pages" in printed
    assert "Left static by your budget, though likely to need a browser: 3." in printed


@pytest.mark.parametrize("tradeoff", [("--budget", 0.05), ("--budget", 1), ("--threshold", 1)])
def test_the_sites_that_need_a_browser_are_the_same_under_any_trade_off(tradeoff):
    write_archive(Path("a.warc.gz"), 20)
    summary = json.loads(score("a.warc.gz", "-o", "out.csv", "--json", *tradeoff).stdout)
    needing = {site["name"]: site["needing"] for site in summary["render_sites"]}
    assert needing == {"a0.example": 2, "a1.example": 2, "a2.example": 1}
    assert sum(site["renders"] for site in summary["render_sites"]) == summary["actions"].get("render", 0)


def test_the_largest_of_many_sites_are_listed_with_exact_counts():
    small = [(f"https://s{number}.example/", decision("static")) for number in range(3000)]
    large = ("https://z.example/", decision("render"))
    summary = summarise(large, *small, large)
    assert (summary.site_count, len(summary.sites), summary.sites[0]) == (
        3001,
        15,
        Group("z.example", 2, 2, 2),
    )


def test_the_summary_is_printed_and_reported_with_its_settings():
    write_archive(Path("a.warc.gz"), 12)
    lines = score("a.warc.gz", "-o", "out.csv", "--report", "reports/job.html").stdout.splitlines()
    assert ["render", "3"] in map(str.split, lines)
    assert ["a0.example", "4", "1", "(25.0%)", "1", "empty_shell", "1"] in map(str.split, lines)
    report = Path("reports/job.html").read_text()
    assert lines[-1] == "Renders saved: 9 of 12 (75.0%)."
    assert lines[-1] in report
    gate, today = Gate(), datetime.now(UTC)
    for fact in (
        "a.warc.gz",
        gate.model_version,
        f"threshold of {gate.threshold:.3g}",
        f"{today.year}-",
    ):
        assert fact in report


def test_the_report_records_the_selectors_and_credits_no_threshold_for_them():
    write_archive(Path("a.warc.gz"), 4)
    printed = score(
        "a.warc.gz", "-o", "out.csv", "--report", "job.html", "--require", "body > #absent"
    ).stdout
    assert "Renders: 4 of 4 usable pages (100.0%), by your selectors." in printed
    assert "<dt>Required</dt><dd><bdi>body &gt; #absent" in Path("job.html").read_text()


def test_an_empty_list_gives_an_empty_result():
    result = score("-", "-o", "out.jsonl", "--json", "--report", "job.html", "--workers", 2, stdin="")
    assert json.loads(result.stdout)["rows"] == 0
    assert Path("out.jsonl").read_text() == ""
    assert "lists no URL" in result.stderr


def test_the_files_that_a_folder_does_not_give_are_named():
    Path("site").mkdir()
    for name in ("a.html", *(f"{number}.png" for number in range(7))):
        Path("site", name).write_text("<p>Tides")
    assert (
        "site/0.png, site/1.png, site/2.png, site/3.png, site/4.png and 2 more"
        in score("site", "-o", "o.csv").stderr
    )


def test_an_international_site_is_reported_in_its_own_letters():
    report = summary_report(summarise(("https://xn--wgv71a.example/", decision("render"))), "out.csv")
    assert "日本.example (xn--wgv71a.example)" in report


def test_a_crawled_name_stays_text_in_the_report():
    report = summary_report(summarise(("https://<script>$\\x$日本/", decision("render"))), "out.csv")
    assert "&lt;script&gt;$\\x$日本" in report
    assert "<script>" not in report
