"""The DevTools protocol, over a WebSocket on a Unix socket."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from jsgate.web.rendering import RenderError

Message = dict[str, Any]


class DevTools:
    """Commands go to the page that `session` names, and events go to `listener`."""

    def __init__(self, socket: ClientConnection) -> None:
        self.session: str | None = None
        self.listener: Callable[[str, Message], None] | None = None
        self._socket = socket
        self._numbers = count(1)
        self._answers: dict[int, asyncio.Future[Message]] = {}
        self._reading = asyncio.create_task(self._read())

    def close(self) -> None:
        self._socket.transport.abort()

    async def call(self, method: str, **params: object) -> Message:
        """The command's result, which is empty if it failed. Raises `RenderError` if the program has ended."""
        number = next(self._numbers)
        answer = self._answers[number] = asyncio.Future[Message]()
        try:
            await self._send(number, method, params)
            await asyncio.wait((answer, self._reading), return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._answers[number]
        if not answer.done():
            raise RenderError("crashed", "the light engine crashed")
        return answer.result()

    async def post(self, method: str, body: bytes | None = None, /, **params: object) -> None:
        """Send a command and await no answer. `body` is a parameter that is already in Base64."""
        await self._send(next(self._numbers), method, params, body)

    async def _send(self, number: int, method: str, params: Message, body: bytes | None = None) -> None:
        session = {"sessionId": self.session} if self.session else {}
        message = json.dumps({"id": number, "method": method, **session, "params": params}).encode()
        if body is not None:  # Base64 needs no escaping, so the JSON encoder is spared megabytes of script.
            message = b'%b,"body":"%b"}}' % (message[:-2], body)
        with suppress(ConnectionClosed):
            await self._socket.send(message, text=True)

    async def _read(self) -> None:
        with suppress(ConnectionClosed, ValueError):
            while True:
                # A page can put bytes that are not UTF-8 into a URL or a header.
                message = json.loads((await self._socket.recv(decode=False)).decode("utf-8", "replace"))
                if answer := self._answers.get(message.get("id")):
                    answer.set_result(message.get("result") or {})
                elif self.listener and "method" in message and message.get("sessionId") == self.session:
                    self.listener(message["method"], message.get("params", {}))
