import json
from contextlib import closing
from pathlib import Path

from support.scoring import score, write_archive

from jsgate import Decision, Failure
from jsgate.files.results import result_row
from jsgate.serving.batch.report import summary_report
from jsgate.serving.batch.summary import Group, RowCounter


def summarise(*outcomes):
    with closing(RowCounter()) as tally:
        for url, outcome in outcomes:
            tally.add(result_row(outcome, url=url, final_url=url, truncated=False))
        return tally.summary(0, [])


def decision(action, *frameworks):
    return Decision(action, 0.5, "reason", frameworks=frameworks)


def test_renders_saved_count_neither_errors_nor_what_is_not_html():
    summary = summarise(
        ("https://www.a.example/", decision("render", "react", "vite")),
        ("https://a.example/about", decision("static", "react")),
        ("https://b.example/", decision("blocked")),
        ("https://b.example/logo", decision("skip")),
        ("https://c.example/", Failure("no answer", "timeout")),
    )
    assert (summary.rows, summary.renders_saved, summary.errors) == (5, 2, {"timeout": 1})
    assert summary.frameworks == [Group("react", 2, 1), Group("(none)", 1, 0), Group("vite", 1, 1)]
    assert summary.sites == [Group("a.example", 2, 1), Group("b.example", 1, 0)]
    assert summary.sentences() == ["Renders saved: 2 of 3 (66.7%)."]


def test_the_largest_of_many_sites_are_listed_with_exact_counts():
    small = [(f"https://s{number}.example/", decision("static")) for number in range(3000)]
    large = ("https://z.example/", decision("render"))
    summary = summarise(large, *small, large)
    assert (summary.site_count, len(summary.sites), summary.sites[0]) == (3001, 15, Group("z.example", 2, 2))


def test_the_summary_is_printed_and_reported_with_charts():
    write_archive(Path("a.warc.gz"), 12)
    lines = score("a.warc.gz", "-o", "out.csv", "--report", "reports/job.html").stdout.splitlines()
    assert ["render", "3", "25.0%"] in map(str.split, lines)
    assert ["a0.example", "4", "1", "25.0%"] in map(str.split, lines)
    report = Path("reports/job.html").read_text()
    assert lines[-1] == "Renders saved: 9 of 12 (75.0%)."
    assert lines[-1] in report
    assert report.count("data:image/png") == 3


def test_an_empty_list_gives_an_empty_result():
    result = score("-", "-o", "out.jsonl", "--json", "--report", "job.html", "--workers", 2, stdin="")
    assert json.loads(result.stdout)["rows"] == 0
    assert Path("out.jsonl").read_text() == ""


def test_a_crawled_name_stays_text_in_the_report():
    report = summary_report(summarise(("https://<script>$\\x$日本/", decision("render"))), "out.csv")
    assert "&lt;script&gt;$\\x$日本" in report
    assert "<script>" not in report
