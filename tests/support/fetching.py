"""A fetcher for tests: no delay, and a few names that resolve to loopback."""

import asyncio

from support.internet import PRIVATE, stand_in_policy

from jsgate.web.fetch.fetcher import Fetcher, FetchSettings

POLICY = stand_in_policy(dict.fromkeys(["a.test", "www.a.test", "cdn.a.test", "b.test"], PRIVATE))


def fetcher(**settings):
    return Fetcher(FetchSettings(**{"delay": 0, "policy": POLICY} | settings))


def fetch_all(urls, on_result=lambda result: None, **settings):
    async def run():
        results = []
        async with fetcher(**settings) as client:
            async for _, result in client.fetch_each(urls):
                on_result(result)
                results.append(result)
        return results

    return asyncio.run(run())


def fetch(url, **settings):
    return fetch_all([url], **settings)[0]


def redirect(site, path, target, **headers):
    return site.add(path, "", 302, headers={"Location": target} | headers)
