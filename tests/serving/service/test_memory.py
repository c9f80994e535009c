import sqlite3
from contextlib import closing

from support.pages import ARTICLE, PROSE, SHELL
from support.service import RunningService

from jsgate.serving.client import Client

GROWN = ARTICLE.replace("</main>", PROSE[::-1].replace(">p/<", "<p>").replace(">p<", "</p>") + "</main>")


def test_one_setting_learns_sites_and_tells_which_pages_to_ask_for_again():
    urls = [f"https://learned.example/post/{number}" for number in range(30)]
    with (
        RunningService("--audit-share", 0, env={"JSGATE_LEARN": "1"}) as service,
        Client(service.url, fallback=None, timeout=120) as gate,
    ):
        left = [url for url in urls[:10] if not gate.decide(ARTICLE, url).needs_js]
        gate.release(urls[0])
        assert left
        for url in urls[10:]:
            gate.observe(url, ARTICLE, GROWN, refused=[("script", "https://www.google-analytics.com/a.js")])
        assert sorted(gate.look_again([*left, "https://other.example/"])) == left
        assert gate.decide(ARTICLE, left[0]).needs_js
        gate.observe("https://plain.example/", ARTICLE, ARTICLE)
        assert 0 < service.metric("jsgate_wasted_share") < 0.2
        assert service.metric("jsgate_memory_up") == 1
        for stranger in {"Host": "rebound.test"}, {"Origin": "https://other.test"}:
            assert service.http.post("/release", json={"url": urls[0]}, headers=stranger).status_code == 403


def test_with_a_locked_memory_the_model_answers_and_a_report_is_known_to_be_lost(tmp_path):
    with (
        RunningService("--memory", tmp_path / "memory.db") as service,
        closing(sqlite3.connect(tmp_path / "memory.db")) as other,
    ):
        other.execute("BEGIN EXCLUSIVE")
        for html, action in ((ARTICLE, "static"), (SHELL, "render")):
            answer = service.http.post("/predict", json={"html": html, "url": "https://example.com/"})
            assert answer.json()["action"] == action
        assert service.metric("jsgate_memory_faults_total") >= 1
        assert "locked" in service.log()
        report = {"url": "https://example.com/", "static": SHELL, "rendered": ARTICLE}
        lost = service.http.post("/observe", json=report)
        assert (lost.status_code, lost.json()["reason"]) == (503, "not_stored")
        with Client(service.url, fallback=None, timeout=120) as gate:
            seen = gate.observe(**report)
        assert (seen.label, seen.stored) == ("render", False)
