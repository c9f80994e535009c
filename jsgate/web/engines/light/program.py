"""Finds the Lightpanda program. It is under the AGPL, so it is run and never imported."""

from importlib.util import find_spec
from pathlib import Path

from jsgate.web.fetch.settings import FetchSettings

_LIBRARIES = ("psutil", "python_socks", "websockets")
"""The rest of the `light` extra."""


def find_program() -> Path | None:
    package = find_spec("lightpanda")
    folders = (package and package.submodule_search_locations) or ()
    return next((path for folder in folders if (path := Path(folder, "lightpanda")).is_file()), None)


def accepts(user_agent: str) -> bool:
    """Lightpanda refuses to pass for another browser."""
    return user_agent.isascii() and user_agent.isprintable() and "mozilla" not in user_agent.lower()


def user_agent_of(fetching: FetchSettings) -> str:
    """A User-Agent among the user's headers outranks the setting, as it does in the fetcher."""
    return {name.lower(): value for name, value in fetching.headers}.get("user-agent", fetching.user_agent)


def can_run(fetching: FetchSettings) -> bool:
    """Whether the `light` extra is installed, and the program accepts the user agent."""
    return accepts(user_agent_of(fetching)) and bool(find_program()) and all(map(find_spec, _LIBRARIES))
