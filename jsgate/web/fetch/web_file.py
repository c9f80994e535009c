"""Reads a file of any size from the web, such as an archive, under the same rules as a page."""

import asyncio
import io
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from jsgate.features.html.urls import normalise_url, without_login
from jsgate.web.fetch.cookies import CookieStore
from jsgate.web.fetch.fetched import Fetched, FetchError
from jsgate.web.fetch.politeness import back_off
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.fetch.transport import Transport


class WebFile(io.RawIOBase):
    """A file that is downloaded as it is read. Opening or reading it may raise `FetchError`.

    After a seek or a broken connection, the download starts again at the current position. robots.txt is not
    consulted, because opening the user's own file is not crawling.
    """

    def __init__(self, url: str, settings: FetchSettings) -> None:
        self.size: int | None = None
        self.etag: str | None = None
        self._runner = asyncio.Runner()
        self._download: AsyncGenerator[bytes, None] | None = None
        self._url, self._settings = normalise_url(url), settings
        self._position = 0
        self._unread = memoryview(b"")
        try:
            self._fill()
        except BaseException:
            self.close()
            raise

    def __fspath__(self) -> str:
        return without_login(self._url)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self.size is not None

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self.size or 0}[whence]
        if position < 0:
            raise OSError("cannot seek before the start of the file")
        if position != self._position:
            self._stop_download()
            self._position = position
        return position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if not self._unread and (self.size is None or self._position < self.size):
            self._fill()
        count = min(len(buffer), len(self._unread))
        buffer[:count], self._unread = self._unread[:count], self._unread[count:]
        self._position += count
        return count

    def close(self) -> None:
        self._stop_download()
        self._runner.close()
        super().close()

    def _fill(self) -> None:
        """Get the next bytes, and try again after a failure that may pass."""
        for tries in range(1, self._settings.retries + 2):
            try:
                return self._runner.run(self._receive())
            except FetchError as error:
                self._stop_download()
                if not error.passing_failure or tries > self._settings.retries:
                    raise FetchError(error.code, f"{self.__fspath__()}: {error}", self._url) from error
                time.sleep(back_off(tries, self._settings))
        return None

    async def _receive(self) -> None:
        self._download = self._download or self._download_from(self._position)
        try:
            async with asyncio.timeout(self._settings.timeout):
                self._unread = memoryview(await anext(self._download, b""))
        except TimeoutError:
            raise FetchError("timeout", f"no data for {self._settings.timeout:g} s") from None

    def _stop_download(self) -> None:
        if self._download:
            self._runner.run(_close(self._download))
        self._download, self._unread = None, memoryview(b"")

    async def _download_from(self, start: int) -> AsyncGenerator[bytes, None]:
        """Follow the redirects anew each time, since the address that they lead to often expires."""
        settings, cookies = self._settings, CookieStore()
        url, allow_private = without_login(self._url), True
        wanted = {"accept": "*/*", "accept-encoding": "identity"} | (
            {"range": f"bytes={start}-"} if start else {}
        )
        async with aclosing(Transport(settings)) as transport:
            for _ in range(settings.max_redirects + 1):
                headers = settings.headers_for(url, self._url) | wanted
                async with transport.stream(url, headers, cookies.of(url), allow_private) as (head, chunks):
                    if head.location:
                        url, allow_private = head.redirect_url(), head.private
                        continue
                    self._check(head, start)
                    unwanted = 0 if head.status == 206 else start  # Some servers ignore Range.
                    async for chunk in chunks:
                        if len(chunk) > unwanted:
                            yield chunk[unwanted:]
                        unwanted = max(0, unwanted - len(chunk))
                    return
        raise FetchError("too_many_redirects", f"more than {settings.max_redirects} redirects")

    def _check(self, head: Fetched, start: int) -> None:
        """Refuse an answer that is not the file, or not the one that we have read a part of."""
        if head.status >= 300:
            raise FetchError(f"status_{head.status}", f"the status is {head.status}")
        etag, length = head.headers.get("etag"), head.headers.get("content-length", "")
        if not start:
            self.size, self.etag = int(length) if length.isdecimal() else None, etag
        elif etag != self.etag:
            raise FetchError("bad_response", "the file changed while it was being read")


async def _close(download: AsyncGenerator[bytes, None]) -> None:
    await download.aclose()
