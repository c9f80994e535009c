import asyncio

import pytest
from support.browser import async_chromium, chromium
from support.pages import PROSE, page

from jsgate import InputError
from jsgate.web.browser.own_page import RenderError, render_page, render_page_async

APP = page(
    f"""{PROSE}<script src="/absent.js"></script><script>setTimeout(async () => {{
    document.body.append(await (await fetch('/data')).text(), location.hash, document.cookie) }}, 300)</script>"""
)


def test_a_sync_page_settles_with_its_own_cookies_and_routes_and_is_left_as_it_was(site):
    url = site.add("/", APP)
    with chromium() as browser:
        tab = browser.new_page()
        tab.context.add_cookies([{"name": "login", "value": "me", "url": url}])
        tab.route("**/data", lambda route: route.fulfill(body="Tides"))

        for route in ("#/one", "#/two"):
            rendering = render_page(tab, url + route, timeout=60)
            assert f"Tides{route}login=me" in rendering.html
            assert rendering.missing == (("script", site.url("/absent.js")),)
            assert (rendering.settled, rendering.final_url, tab.url) == (True, url + route, url + route)

        tab.reload()
        assert tab.evaluate("typeof __jsgate") == "undefined"
        with pytest.raises(RenderError, match="did not respond"):
            render_page(tab, site.add("/loop", page("<script>for (;;);</script>")), timeout=0.1)


def test_an_async_page_settles_and_the_wrong_function_says_so(site):
    url = site.add("/", APP)
    site.add("/data", "Tides" * 2)

    async def run():
        async with async_chromium() as browser:
            tab = await browser.new_page()
            with pytest.raises(InputError, match="see render_page_async"):
                render_page(tab, url)
            return await render_page_async(tab, url, timeout=60)

    rendering = asyncio.run(run())
    assert "TidesTides" in rendering.html
    assert rendering.status == 200
