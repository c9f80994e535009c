"""The engine as its remaining callers know it, with the screenshots beside the rendering."""

from jsgate.web.engines.chromium.engine import ChromiumEngine
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.rendering import Rendering


class BrowserPool(ChromiumEngine):
    async def render(self, fetched: Fetched, named_url: str) -> tuple[Rendering, dict[str, bytes]]:  # type: ignore[override]
        rendering = await super().render(fetched, named_url)
        return rendering, rendering.screenshots
