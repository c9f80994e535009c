"""Fetches each candidate, to learn whether it answers 200 with HTML and whether it is a suspect."""

import math
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from jsgate.errors import JsgateError
from jsgate.features.extract import survey_page
from jsgate.web.fetch.fetcher import Fetched, Fetcher, FetchError

if TYPE_CHECKING:
    from jsgate.gate import Gate

ProbeResult = float | str
"""For a live page, a score of how suspect it is. For any other, the reason why it is dropped."""


class Prober:
    """Scores a shell 1 and any other page 0. With a gate, the score is higher the less sure the gate is."""

    def __init__(self, fetcher: Fetcher, gate: "Gate | None", advance: Callable[[int], None]) -> None:
        self._fetcher = fetcher
        self._gate = gate
        self._advance = advance

    async def __call__(self, urls: Collection[str]) -> dict[str, ProbeResult]:
        outcomes = {}
        async for url, page in self._fetcher.fetch_each(urls):
            outcomes[url] = page.code if isinstance(page, FetchError) else self._judge(page)
            self._advance(1)
        return outcomes

    def _judge(self, page: Fetched) -> ProbeResult:
        if page.status != 200:
            return f"status_{page.status}"
        if not page.is_html():
            return "not_html"
        if page.truncated:
            return "truncated"
        try:
            if self._gate is None:
                return float(survey_page(page.body, page.final_url, page.content_type).looks_like_shell)
            decision = self._gate.decide(page.body, page.final_url, page.content_type)
        except JsgateError as error:
            return error.code
        if decision.action not in ("render", "static"):
            return -math.inf
        return 1 - abs(2 * decision.probability - 1)
