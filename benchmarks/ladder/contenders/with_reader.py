"""Does a job with `AsyncReader`.

with_reader.py ladder|never|light|chromium
"""

import asyncio
import sys

from job import Job, Page, crawl

from jsgate import AsyncReader, JsgateError


async def main(name: str) -> None:
    render = {"ladder": None, "never": False}.get(name, True)
    job = Job.read()
    options = {"engine": name if render else "auto", "learn": render is None, "model": job.model}
    async with AsyncReader(delay=0, obey_robots=False, allow_private=True, **options) as reader:

        async def read(url: str):
            try:
                page = await reader.read(url, render=render)
            except JsgateError:
                return None
            if page.status != 200 or not page.html:
                return None
            return Page(url, page.final_url, page.html, page.engine), page.links

        await crawl(job, read)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
