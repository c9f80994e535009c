import shutil
from pathlib import Path

import pytest

from jsgate.features.html.document import parse
from jsgate.memory.page_kinds import kind_of
from jsgate.memory.site_memory import Place, SiteMemory

SAMPLE = Path(__file__).parent / "site-memory-1" / "memory.db"
BOAT = '<script src="/js/boats.js"></script><main><h1>Ada</h1><div id="log"></div></main>'


def place(url):
    return Place(url, "harbour.example", kind_of(parse(BOAT), url))


def test_version_1_opens_with_its_evidence_estimate_and_open_audit(tmp_path):
    with SiteMemory(shutil.copy(SAMPLE, tmp_path)) as memory:
        report = memory.report()
        assert (report.observations, report.static_pages, report.audits, report.missed_pages) == (2, 22, 8, 7)
        assert memory.adjust(place("https://harbour.example/boats/new"), 0.1) == pytest.approx(
            0.801, abs=1e-3
        )
        assert memory.adjust(place("https://harbour.example/walks/new"), 0.1) == pytest.approx(
            0.423, abs=1e-3
        )
        assert memory.close_audit("https://harbour.example/news/28", False)
