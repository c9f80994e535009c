"""The settling render, for a Playwright page that the caller made."""

import asyncio
from contextlib import suppress
from typing import Any

from jsgate.extras import needs_extra

with needs_extra("browser"):
    from playwright.async_api import CDPSession, Response
    from playwright.async_api import Error as PlaywrightError
    from playwright.async_api import Page as AsyncPage
    from playwright.sync_api import Page as SyncPage

from jsgate.errors import InputError
from jsgate.web.browser.page_script import page_script
from jsgate.web.browser.settling import READ_TIMEOUT, PageWatch
from jsgate.web.rendering import SETTLE_TIMEOUT, RenderError, Rendering

__all__ = ["RenderError", "Rendering", "render_page", "render_page_async"]


def render_page(
    page: SyncPage, url: str, timeout: float = SETTLE_TIMEOUT, *, expand: bool = False, frames: bool = False
) -> Rendering:
    """Take a Playwright `page` to `url`, let it settle for up to `timeout` seconds, and return a `Rendering`.

    The page must be Chromium's. It keeps its own cookies, routes and proxy, and stays at `url`, scrolled to the
    bottom. `expand` presses "load more" and opens tabs. `frames` writes the document of each frame from the same
    site into its `srcdoc`. For asyncio, await `render_page_async`.

    A failed navigation raises Playwright's error, as `goto` does. A page that hangs or crashes raises
    `RenderError`.
    """
    if not isinstance(page, SyncPage):
        raise InputError("render_page takes a page of playwright.sync_api; see render_page_async")
    if _stays_in_document(page.url, url):
        page.goto("about:blank")
    # Playwright's sync objects wrap async ones that run on its own event loop. The render runs on that loop,
    # because only there can a call to a hung page be given a deadline.
    wrapper: Any = page
    session = CDPSession(page.context.new_cdp_session(page)._impl_obj)
    watch = _SyncPageWatch(wrapper, session, frames=frames)
    try:
        wrapper._sync(_add_script(session, expand, frames))
        page.goto(url, wait_until="commit")
        rendering: Rendering = wrapper._sync(watch.settle(timeout))
        return rendering
    finally:
        wrapper._sync(_release(watch))


async def render_page_async(
    page: AsyncPage, url: str, timeout: float = SETTLE_TIMEOUT, *, expand: bool = False, frames: bool = False
) -> Rendering:
    """`render_page` for a page of `playwright.async_api`."""
    if not isinstance(page, AsyncPage):
        raise InputError("render_page_async takes a page of playwright.async_api; see render_page")
    if _stays_in_document(page.url, url):
        await page.goto("about:blank")
    session = await page.context.new_cdp_session(page)
    watch = PageWatch(page, session, frames=frames)
    try:
        await _add_script(session, expand, frames)
        await page.goto(url, wait_until="commit")
        return await watch.settle(timeout)
    finally:
        await _release(watch)


def _stays_in_document(current: str, url: str) -> bool:
    """Whether only the fragment differs. Then the browser loads no new document, and our script would not start."""
    return "#" in url and current != "about:blank"


class _SyncPageWatch(PageWatch):
    async def _body_of(self, response: Response) -> bytes:
        return await Response(response._impl_obj).body()


async def _add_script(session: CDPSession, expand: bool, frames: bool) -> None:
    """Unlike Playwright's init scripts, this one ends with the session."""
    await session.send("Page.enable")
    await session.send(
        "Page.addScriptToEvaluateOnNewDocument", {"source": page_script(expand=expand, frames=frames)}
    )


async def _release(watch: PageWatch) -> None:
    with suppress(PlaywrightError, TimeoutError):
        await asyncio.wait_for(watch.detach(), READ_TIMEOUT)
