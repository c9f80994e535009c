import asyncio
from dataclasses import dataclass

import pytest
from support.internet import PRIVATE, PUBLIC, stand_in_policy

from jsgate.web.engines.light.engine import LightEngine
from jsgate.web.fetch.fetcher import Fetcher, FetchSettings

NAMES = dict.fromkeys(["a.test", "api.a.test", "b.test", "www.google-analytics.com"], PUBLIC)
POLICY = stand_in_policy(NAMES | {"inside.test": PRIVATE})


@dataclass
class Light:
    """A fetcher and a light engine on a loop of their own."""

    runner: asyncio.Runner
    fetcher: Fetcher
    engine: LightEngine

    def render(self, url):
        async def run():
            return await self.engine.render(await self.fetcher.fetch(url), url)

        return self.runner.run(run())


def _opener():
    with asyncio.Runner() as runner:
        opened = []

        def open_light(timeout=60, workers=1, load=(), **settings):
            fetching = FetchSettings(
                **{"delay": 0, "obey_robots": False, "retries": 0, "policy": POLICY} | settings
            )
            engine = LightEngine(fetching, timeout=timeout, workers=workers, load=load)
            opened.append(Light(runner, Fetcher(fetching), engine))
            return opened[-1]

        yield open_light
        for each in opened:
            runner.run(each.engine.aclose())
            runner.run(each.fetcher.__aexit__())


open_light = pytest.fixture(_opener, name="open_light")
_open_shared = pytest.fixture(_opener, name="_open_shared", scope="module")


@pytest.fixture(scope="module")
def light(_open_shared):
    return _open_shared()
