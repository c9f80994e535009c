import shutil
from contextlib import closing
from pathlib import Path

from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.scope import Rules, Scope

SAMPLE = Path(__file__).parent / "crawl-state-1"
HOME = "https://harbour.example/"


def test_version_1_opens_with_its_statuses_and_resumes(tmp_path):
    path = shutil.copytree(SAMPLE, tmp_path / "crawl")
    with closing(CrawlFolder(path, Scope(Rules(revisit_after=0), max_redirects=10))) as folder:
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
        home = store.take("stale", "harbour.example")
        assert (home.url, home.etag) == (HOME, '"v1"')
        queued = iter(lambda: store.take("queued", "harbour.example"), None)
        assert [entry.url.removeprefix(HOME) for entry in queued] == ["tides", "walks", "boats/ada"]
    assert (path / "pages.jsonl").read_bytes() == (SAMPLE / "pages.jsonl").read_bytes()
