"""Two workers, with site memory and a model folder that changes under them."""

import shutil
import threading
from contextlib import contextmanager

import pytest
from support.models import register_champion, small_bundle
from support.pages import ARTICLE, PROSE, SHELL
from support.service import RunningService, wait_until

from jsgate import Gate
from jsgate.datasets.labelling.captures import read_captures
from jsgate.serving.client import Client

GROWN = ARTICLE.replace("</main>", PROSE[::-1].replace(">p/<", "<p>").replace(">p<", "</p>") + "</main>")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("workers")


@pytest.fixture(scope="module")
def pair(home):
    flags = ["--workers", 2, "--model", small_bundle(home / "model"), "--reload-interval", 0.1]
    flags += ["--memory", home / "memory.db", "--audit-share", 0.5, "--save-audits", home / "audits"]
    with RunningService(*flags) as running:
        wait_until(lambda: running.metric("jsgate_model_info") == 2)
        yield running


def on_each_worker(service, action):
    """Runs `action` once per worker, with the others paused so that they cannot take its requests."""
    workers = service.process.children()
    results = []
    for worker in workers:
        service.http.get("/readyz", headers={"Connection": "close"})
        others = [other for other in workers if other != worker]
        for other in others:
            other.suspend()
        try:
            results.append(action())
        finally:
            for other in others:
                other.resume()
    return results


def decide(service, html, **params):
    return service.post_afresh("/v1/predict", content=html, params=params).json()


@contextmanager
def traffic(service):
    """Yields the list of statuses that a steady caller gets."""
    statuses, done = [], threading.Event()

    def call():
        while not done.wait(0.01):
            statuses.append(None)
            statuses[-1] = service.post_afresh("/v1/predict", content=SHELL).status_code

    caller = threading.Thread(target=call)
    caller.start()
    try:
        yield statuses
    finally:
        done.set()
        caller.join()


def replace_model(service, home, seed):
    fresh = small_bundle(home / f"fresh-{seed}", seed=seed)
    shutil.copytree(fresh, home / "model", dirs_exist_ok=True)
    version = Gate(fresh).model_version
    wait_until(lambda: service.metric("jsgate_model_info", version=version) == 2)
    return version


def test_metrics_add_up_over_the_workers(pair):
    def read():
        return [
            pair.metric("jsgate_decisions_total", action="redirect"),
            pair.metric("jsgate_probability_count"),
            pair.metric("jsgate_request_duration_seconds_count", route="/v1/predict", status="200"),
        ]

    before = read()
    on_each_worker(pair, lambda: [decide(pair, "", status=301, location="/new") for _ in range(3)])
    assert read() == [count + 6 for count in before]


def test_stray_paths_add_no_metrics(pair):
    assert pair.http.get("/stray-path").status_code == 404
    assert "stray-path" not in pair.http.get("/metrics").text


def test_a_changed_folder_is_taken_up_without_dropping_a_request(pair, home):
    old = decide(pair, SHELL)["model_version"]
    with traffic(pair) as statuses:
        new = replace_model(pair, home, seed=1)
    assert set(statuses) == {200}
    assert on_each_worker(pair, lambda: decide(pair, SHELL)["model_version"]) == [new, new]
    assert pair.metric("jsgate_model_info", version=old) == 0


def test_a_broken_model_is_refused_and_a_later_good_one_is_taken(pair, home):
    old, refusals = decide(pair, SHELL)["model_version"], pair.metric("jsgate_model_refusals_total")
    with traffic(pair) as statuses:
        for path in (home / "model").iterdir():
            path.write_text("damaged")
        wait_until(lambda: pair.metric("jsgate_model_refusals_total") > refusals + 4)
    assert set(statuses) == {200}
    assert on_each_worker(pair, lambda: decide(pair, SHELL)["model_version"]) == [old, old]
    assert f"Refused the new model; still serving {old}" in pair.log()
    assert replace_model(pair, home, seed=2) != old


def test_what_one_worker_learns_all_use_and_a_new_model_keeps(pair, home):
    def verdict():
        answer = decide(pair, ARTICLE, url="https://learned.example/post/99", threshold=0.6)
        return answer["action"], answer["reason"]

    with Client(pair.url, fallback=None, timeout=120) as client:
        for number in range(20):
            assert (
                client.observe(f"https://learned.example/post/{number}", ARTICLE, GROWN)["label"] == "render"
            )
    assert on_each_worker(pair, verdict) == [("render", "site_memory")] * 2
    replace_model(pair, home, seed=3)
    assert on_each_worker(pair, verdict) == [("render", "site_memory")] * 2


def test_an_audit_is_saved_whichever_worker_hears_of_it(pair, home):
    urls = (f"https://audited.example/{number}" for number in range(200))
    audits = (url for url in urls if decide(pair, ARTICLE, url=url, threshold=1)["reason"] == "audit")
    audited = [next(audits), next(audits)]
    reports = [{"url": url, "static": ARTICLE, "rendered": GROWN} for url in audited]
    answers = on_each_worker(pair, lambda: pair.post_afresh("/observe", json=reports.pop()).json())
    assert [answer["audit"] for answer in answers] == [True, True]
    assert sorted(capture.url for capture in read_captures([home / "audits"])) == sorted(audited)


def test_a_budget_holds_over_the_workers_and_a_new_model(pair, home):
    def renders():
        return sum(decide(pair, SHELL, budget=0.2)["needs_js"] for _ in range(40))

    before = sum(on_each_worker(pair, renders))
    replace_model(pair, home, seed=4)
    assert before + sum(on_each_worker(pair, renders)) <= 0.2 * 160


def test_a_promoted_champion_is_taken_up(tmp_path, monkeypatch):
    store = f"sqlite:///{tmp_path}/mlflow.db"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store)
    first, second = (small_bundle(tmp_path / str(seed), seed=seed) for seed in (0, 1))
    register_champion(first)
    with RunningService("--model", "models:/jsgate@champion", "--reload-interval", 0.2) as service:
        assert decide(service, SHELL)["model_version"] == Gate(first).model_version
        with traffic(service) as statuses:
            register_champion(second)
            wait_until(lambda: decide(service, SHELL)["model_version"] == Gate(second).model_version)
    assert set(statuses) == {200}
