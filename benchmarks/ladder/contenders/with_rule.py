"""Does a job with a rule in the gate's place, and with jsgate's fetcher, engines and Markdown.

    with_rule.py FILE:FUNCTION

The function takes a page's bytes and URL, and says whether to run its scripts. The light engine goes first.
Chromium follows if that failed or left a thin page.
"""

import asyncio
import runpy
import sys
from contextlib import aclosing, suppress

from job import WORKERS, Job, Page, crawl

from jsgate import JsgateError
from jsgate.features.copy import Copy
from jsgate.features.whole_page import read_whole
from jsgate.visit.engines import OwnEngines
from jsgate.web.fetch.fetcher import Fetched, Fetcher, FetchSettings
from jsgate.web.rendering import RenderSettings

THIN_LETTERS = 200
"""fastCRW's figure for a page that holds too little."""


async def main(named_rule: str) -> None:
    file, _, function = named_rule.rpartition(":")
    needs_scripts = runpy.run_path(file)[function]
    async with (
        Fetcher(FetchSettings(delay=0, obey_robots=False)) as fetcher,
        aclosing(OwnEngines("auto", fetcher, RenderSettings(), WORKERS)) as engines,
    ):

        async def climb(fetched: Fetched, static: Copy) -> tuple[Copy | None, str | None]:
            rendered = engine = None
            for engine in engines.at_hand if needs_scripts(fetched.body, fetched.final_url) else ():
                with suppress(JsgateError):
                    rendering = await engines.renderer(fetched, fetched.url).render(engine)
                    rendered = static.after_render(rendering.html, rendering.final_url)
                    if len("".join(rendered.content.text.split())) >= THIN_LETTERS:
                        break
            return rendered, engine

        async def read(url: str):
            with suppress(JsgateError):
                fetched = await fetcher.fetch(url, allow_private=True)
                static = Copy(fetched.body, fetched.final_url, fetched.content_type)
                if fetched.status == 200 and static.is_html:
                    rendered, engine = await climb(fetched, static)
                    last = rendered or static
                    page = Page(url, last.url, last.markup.decode(errors="replace"), engine)
                    return page, read_whole(static, rendered).links
            return None

        await crawl(Job.read(), read)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
