import shutil
from contextlib import closing
from pathlib import Path

from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.scope import Rules, Scope
from jsgate.web.fetch.settings import FetchSettings

SAMPLE = Path(__file__).parent / "crawl-state-1"
HOME = "https://harbour.example/"


def test_version_1_opens_with_its_statuses_and_resumes(tmp_path):
    path = shutil.copytree(SAMPLE, tmp_path / "crawl")
    scope = Scope(Rules(revisit_after=0), max_redirects=10)
    with closing(CrawlFolder(path, scope)) as folder:
        store = folder.store
        summary = store.summary()
        assert sorted(summary.statuses) == [
            ("excluded", "other_site", 1),
            ("failed", "timeout", 1),
            ("fetched", "render", 1),
            ("fetched", "static", 1),
            ("queued", "", 2),
        ]
        assert (summary.pages, summary.links, summary.renders) == (2, 5, [("empty_shell", 1, 141, 1)])

        store.resume([])
        frontier = Frontier(store, scope, FetchSettings(host_concurrency=9))
        home, *others = iter(frontier.take, None)
        assert (home.url, home.etag) == (HOME, '"v1"')
        assert [entry.url.removeprefix(HOME) for entry in others] == ["boats", "tides", "walks", "boats/ada"]
        assert folder.row_at(others[0].row_at)["url"] == HOME + "boats"
    assert (path / "pages.jsonl").read_bytes() == (SAMPLE / "pages.jsonl").read_bytes()
