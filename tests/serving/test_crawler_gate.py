import asyncio
from contextlib import closing

import pytest
from support.pages import ARTICLE, PROSE, SHELL, page

from jsgate import Decision, Page
from jsgate.memory.site_memory import SiteMemory
from jsgate.serving.crawler_gate import CrawlerGate, GateSettings
from jsgate.web.browser.settling import Rendering

URL = "https://harbour.example/boats"


@pytest.mark.parametrize(
    ("static", "rendered", "failed", "label"),
    [
        (ARTICLE, ARTICLE, "/boats.json", "unusable"),
        (ARTICLE, ARTICLE, "/analytics", "static"),
        (SHELL, page(PROSE), "/boats.json", "render"),
    ],
    ids=["data lost", "tracker lost", "gained all the same"],
)
def test_a_render_whose_data_never_arrived_teaches_nothing(tmp_path, static, rendered, failed, label):
    memory, audits, counts = tmp_path / "memory.db", tmp_path / "audits", []
    rendering = Rendering(rendered, URL, True, (("fetch", URL + failed),), (), ())
    settings = GateSettings(memory=str(memory), save_audits=str(audits))
    with closing(CrawlerGate(settings, counts.append)) as gate:
        asyncio.run(gate.rendered(Page(static, URL), Decision("render", 0.1, "audit"), rendering))
    assert counts == ["rendered", f"observed/{label}"]
    with SiteMemory(memory) as learnt:
        assert learnt.report().observations == len(list(audits.iterdir())) == (label != "unusable")
