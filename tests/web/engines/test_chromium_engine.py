import asyncio

from support.fetching import fetcher
from support.pages import PROSE, page

from jsgate.web.engines.chromium.engine import ChromiumEngine
from jsgate.web.rendering import RenderSettings


def test_a_browser_takes_its_open_sites_pages_first_and_skips_those_withdrawn(site):
    site.add("/", page(PROSE))
    urls = [f"http://{host}.test:{site.server_port}/?{number}" for number, host in enumerate("abaa")]

    async def run():
        async with (
            fetcher(obey_robots=False) as client,
            ChromiumEngine(client.settings, RenderSettings(timeout=60), workers=1) as browsers,
        ):
            pages = [await client.fetch(url) for url in urls]
            renders = [asyncio.create_task(browsers.render(each, each.url)) for each in pages]
            order = []
            for render in renders:
                render.add_done_callback(lambda done: done.cancelled() or order.append(done.result()))
            await asyncio.sleep(0)
            renders[2].cancel()
            await asyncio.wait(renders)
            return [rendering.final_url for rendering in order]

    assert asyncio.run(run()) == [urls[0], urls[3], urls[1]]
