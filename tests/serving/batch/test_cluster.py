import os
import signal
import socket
from pathlib import Path

import fsspec
import pytest
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from support.loopback import LoopbackSite
from support.pages import ARTICLE, SHELL
from support.scoring import add_held_page, read_rows, running_score, score, write_archive
from support.service import free_port, wait_until

from jsgate.serving.batch.job import partition_by_site
from jsgate.serving.batch.tasks import Wanted

OUT, LOCAL = Path("out.jsonl"), Path("local.jsonl")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


def busy_workers(cluster):
    return [worker for worker, tasks in cluster.processing().items() if tasks]


def test_a_cluster_writes_the_rows_of_a_local_run_and_keeps_each_site_polite(cluster, site, monkeypatch):
    monkeypatch.setattr("jsgate.serving.batch.job._URLS_PER_TASK", 2)
    Path("crawl").mkdir()
    for name in "abc":
        write_archive(Path(f"crawl/{name}.warc.gz"), 70, name)
    Path("crawl/page.html").write_text(SHELL)
    with LoopbackSite("127.0.0.2") as other:
        urls = [server.add(f"/{number}", SHELL) for number in range(6) for server in (site, other)]
        Path("urls.txt").write_text("\n".join([*urls, "not a url", urls[0]]))
        job = ("crawl", "urls.txt", "--budget", 0.2, "--explain", "-o")
        score(*job, OUT, "--scheduler", cluster.scheduler.address)
        # Each fetcher asks for robots.txt once, so one fetcher had the whole site.
        assert site.paths().count("/robots.txt") == other.paths().count("/robots.txt") == 1
        score(*job, LOCAL)
    assert len(read_rows(OUT)) == 225
    assert OUT.read_bytes() == LOCAL.read_bytes()


def test_the_rows_are_the_same_when_a_worker_is_killed_midway(cluster, site):
    write_archive(Path("a.warc.gz"), 70)
    held, release = add_held_page(site)
    Path("urls.txt").write_text("\n".join([*(site.add(f"/{number}", ARTICLE) for number in range(5)), held]))
    job = ("a.warc.gz", "urls.txt", "--timeout", 120, "-o")
    with running_score(*job, OUT, "--scheduler", cluster.scheduler.address) as process:
        wait_until(lambda: len(read_rows(OUT)) == 75 and len(busy_workers(cluster)) == 1)
        [pid] = cluster.run(os.getpid, workers=busy_workers(cluster)).values()
        os.kill(pid, signal.SIGKILL)
        release.set()
        assert process.wait(120) == 0
    assert site.paths().count("/0") == 2
    score(*job, LOCAL)
    assert OUT.read_bytes() == LOCAL.read_bytes()


def test_the_cluster_stops_fetching_when_the_job_is_killed(cluster, site):
    held, release = add_held_page(site)
    with running_score(held, "-o", OUT, "--timeout", 600, "--scheduler", cluster.scheduler.address):
        wait_until(lambda: "/held" in site.paths())
    wait_until(
        lambda: not any(cluster.run(lambda dask_worker: dask_worker.state.executing_count).values()), 60
    )
    release.set()


def test_an_archive_that_the_workers_cannot_open_stops_the_job_with_the_cause(cluster):
    fsspec.filesystem("memory").pipe("only-here/a.warc", b"")
    result = score("memory://only-here/a.warc", "-o", OUT, "--scheduler", cluster.scheduler.address, code=1)
    assert "failed on the cluster" in result.stderr
    assert "only-here/a.warc" in result.stderr


@pytest.mark.parametrize(
    ("address", "cause"),
    [("127.0.0.1", "missing port"), ("http://127.0.0.1:{}", "scheme 'http'"), ("tls://127.0.0.1:{}", "TLS")],
)
def test_a_bad_scheduler_address_gets_one_line_and_no_traceback(address, cause):
    write_archive(Path("a.warc.gz"), 1)
    with running_score("a.warc.gz", "-o", OUT, "--scheduler", address.format(free_port())) as process:
        [line] = process.communicate(timeout=120)[1].splitlines()
    assert cause in line
    assert not list(Path().glob("out*"))


def test_a_port_that_never_answers_as_a_scheduler_stops_the_job(monkeypatch):
    monkeypatch.setattr("jsgate.serving.batch.cluster._CONNECT_SECONDS", 0.2)
    write_archive(Path("a.warc.gz"), 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = score("a.warc.gz", "-o", OUT, "--scheduler", f"127.0.0.1:{silent.getsockname()[1]}", code=1)
    assert "no answer" in result.stderr


@given(st.lists(st.sampled_from("abcdef")), st.integers(0, 5))
def test_partitions_keep_every_url_and_split_no_site(sites, size):
    urls = [Wanted(str(number), site, None, [number]) for number, site in enumerate(sorted(sites))]
    parts = list(partition_by_site(urls, size))
    assert [wanted for part in parts for wanted in part] == urls
    assert sum(len({wanted.site for wanted in part}) for part in parts) == len(set(sites))
