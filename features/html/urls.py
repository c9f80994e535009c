"""One spelling for each URL: the one that a browser would request."""

import codecs
import re
from urllib.parse import quote_from_bytes

from ada_url import join_url, normalize_url

from jsgate.errors import InputError

MAX_URL_LENGTH = 16_384

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_LOCAL_HOST = re.compile(r"(?:localhost|\d+(?:\.\d+){3}|\[[^]]+\])(?::\d+)?", re.IGNORECASE)
_DOMAIN = re.compile(r"(?:[^\s.@:]+\.)+[^\W\d_][^\s.@:,;|]+\.?(?::\d+)?")
_END_OF_HOST = re.compile(r"[/?#]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_FRAGMENT = re.compile(r"^([^#]*)#(?![/!]).*")
_CONTROLS_AND_SPACE = "".join(map(chr, range(0x21)))
_QUERY = re.compile(r"([^?#]*+\?)([^#]*+)(.*)", re.DOTALL)
# The URL parser escapes what else needs it. It drops tabs and line breaks, and `#` would end the query.
_LEFT_TO_THE_PARSER = bytes(range(0x21, 0x7F)).replace(b"#", b"") + b"\t\n\r"
_LOGIN = re.compile(
    r"""(\s*(?:[a-z][a-z0-9+.-]*:[/\\]{2,}|https?:/?|//))
        ( [^/\\?\#]*                                  # A login as browsers read it.
        | [^/\\?\#:\[]*:(?!\d*(?:[/\\?\#]|$)).* )@    # A password with a bare / ? or #, which spoils the URL.
      | (\s*)((?!mailto:)[^/\\?\#:@\s]+:[^/\\?\#]*)@  # No scheme.
    """,
    re.IGNORECASE | re.VERBOSE,
)


def normalise_url(text: str) -> str:
    """An absolute ASCII `http(s)` URL, or `InputError`. Fragments go, except `#/` and `#!` routes."""
    url = text.strip()
    if len(url) > MAX_URL_LENGTH:
        raise InputError(f"the URL is longer than {MAX_URL_LENGTH:,} characters")
    if "\ufffd" in url:
        raise InputError(f"{without_login(url)!r} has bytes that are not UTF-8; save the list as UTF-8")
    if not _SCHEME.match(url):
        url = _with_scheme(url.removeprefix("//"))
    if not url.lower().startswith(("http:", "https:")) or _CONTROL.search(url):
        raise InputError(f"not an http or https URL: {without_login(text)!r}")
    try:
        url = normalize_url(url)
    except ValueError:
        raise InputError(f"not a valid URL: {without_login(text)!r}") from None
    return _FRAGMENT.sub(r"\1", url) if "#" in url else url


def resolve(target: str, base: str | None, encoding: str = "utf-8") -> str | None:
    """The web address that a browser on the page `base` reads `target` as, or None if it is none.

    `encoding` is the page's, in which a browser sends the query. Without a base that is a URL, a
    relative target stays relative. The base's login is not passed on.
    """
    target = target.strip(_CONTROLS_AND_SPACE)
    if len(target) > MAX_URL_LENGTH:
        return None
    if not target.isascii() and not encoding.lower().startswith("utf") and (parts := _QUERY.match(target)):
        query = parts[2].encode(encoding, "jsgate.query")
        target = parts[1] + quote_from_bytes(query, _LEFT_TO_THE_PARSER) + parts[3]
    try:
        absolute = join_url(without_login(base), target) if base else normalize_url(target)
    except ValueError:
        is_relative = not _SCHEME.match(target) and not (base and _SCHEME.match(base))
        return target if target and is_relative else None
    return absolute if absolute.startswith(("http:", "https:")) else None


def split_login(url: str) -> tuple[str, str, str]:
    """Split a URL, valid or not, into what precedes its login, the `user:password` and what follows the `@`."""
    if "@" not in url or not (found := _LOGIN.match(url)):
        return "", "", url
    return found[1] or found[3] or "", found[2] or found[4] or "", url[found.end() :]


def without_login(url: str) -> str:
    """The URL as it may be shown or stored."""
    before, _, after = split_login(url)
    return before + after


def is_url(text: str) -> bool:
    try:
        normalise_url(text)
    except InputError:
        return False
    return True


def _character_references(error: UnicodeError) -> tuple[str, int]:
    """A letter that the page's encoding lacks is sent as `&#NNNN;`, escaped."""
    assert isinstance(error, UnicodeEncodeError)
    return "".join(f"%26%23{ord(letter)}%3B" for letter in error.object[error.start : error.end]), error.end


codecs.register_error("jsgate.query", _character_references)


def _with_scheme(text: str) -> str:
    """Add a scheme as a browser's address bar does: HTTPS for a domain, and HTTP for localhost or an IP address."""
    host = _END_OF_HOST.split(text, maxsplit=1)[0]
    if _LOCAL_HOST.fullmatch(host):
        return f"https://{text}" if host.endswith(":443") else f"http://{text}"
    if _DOMAIN.fullmatch(host):
        return f"http://{text}" if host.endswith(":80") else f"https://{text}"
    return text
