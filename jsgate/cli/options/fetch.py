"""The options that configure fetching, spelled the same in every command."""

import re
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from ipaddress import ip_network
from typing import Any

import click

from jsgate.cli.options.gate import Command, together
from jsgate.cli.options.numbers import NumberRange
from jsgate.web.fetch.addresses import AddressPolicy
from jsgate.web.fetch.settings import FetchSettings

_DEFAULT = FetchSettings()
_NAME = r"\s*([\w!#$%&'*+.^`|~-]+)\s*"


def _matching(pattern: str, form: str) -> Callable[[click.Context, click.Parameter, Any], Any]:
    """A callback that checks each value and splits it into the pattern's groups.

    Its error shows the expected `form` and never the value, which may be a secret.
    """

    def split(value: str) -> Any:
        if not (match := re.fullmatch(pattern, value.strip(), re.ASCII)):
            raise click.BadParameter(f"write it as {form}, in printable ASCII")
        return match.groups() or match[0]

    return lambda _ctx, param, given: tuple(map(split, given)) if param.multiple else given and split(given)


def _number(flag: str, kind: click.IntRange | NumberRange, text: str) -> Callable[..., Any]:
    return click.option(flag, type=kind, default=getattr(_DEFAULT, flag[2:].replace("-", "_")), help=text)


column_option = click.option(
    "--column", metavar="NAME", help="The URL column of a list, by name or number.  [default: detected]"
)

_OPTIONS = together(
    click.option(
        "--user-agent",
        default=_DEFAULT.user_agent,
        callback=_matching(r"[ -~]+", "NAME/VERSION (CONTACT)"),
        help="The User-Agent header. Include a way to reach you.",
    ),
    click.option(
        "--header",
        "headers",
        metavar="'NAME: VALUE'",
        multiple=True,
        callback=_matching(_NAME + r":\s*([ -~]*)", "'NAME: VALUE'"),
        help="Send this header to the origin of every URL that you name. Repeatable.",
    ),
    click.option(
        "--cookie",
        "cookies",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_matching(_NAME + r"=\s*([ -~]*)", "NAME=VALUE"),
        help="Send this cookie to the origin of every URL that you name. Repeatable.",
    ),
    click.option(
        "--keep-cookies/--no-keep-cookies",
        default=True,
        help="Keep the cookies that a site sets, for its other pages.",
    ),
    click.option(
        "--proxy",
        metavar="URL",
        callback=_matching(
            r"(?:(?:https?|socks5h?)://)?(?:(?:(?!/)[!-~])+@)?[\w.:\[\]-]+/?", "http://HOST:PORT"
        ),
        help="Fetch through this proxy.  [default: HTTP_PROXY, HTTPS_PROXY, NO_PROXY]",
    ),
    click.option("--robots/--no-robots", "obey_robots", default=True, help="Obey robots.txt."),
    _number("--concurrency", click.IntRange(1), "The most requests at once, to all hosts together."),
    _number("--host-concurrency", click.IntRange(1), "The most requests at once to one host."),
    _number("--delay", NumberRange(0), "Seconds between requests to one host."),
    _number(
        "--timeout",
        NumberRange(0, min_open=True),
        "Seconds allowed for one URL, with its redirects and retries.",
    ),
    _number(
        "--retries", click.IntRange(0), "How often to try again after a broken transfer, 408, 429 or 5xx."
    ),
    _number("--max-wait", NumberRange(0), "The longest Retry-After or Crawl-delay to wait for, in seconds."),
    _number("--max-redirects", click.IntRange(0), "The most redirects to follow for one URL."),
    _number(
        "--max-bytes", click.IntRange(1, _DEFAULT.max_bytes), "The most bytes in a body, after decompression."
    ),
    click.option(
        "--public-network",
        "public_networks",
        metavar="CIDR",
        type=ip_network,
        multiple=True,
        help="Treat this private network as part of the public web. Repeatable.",
    ),
)


def fetch_options(command: Command) -> Command:
    """Adds the options above, and hands them to the command as `fetch_settings`."""

    @wraps(command)
    def with_settings(*args: Any, **options: Any) -> Any:
        options["policy"] = AddressPolicy(public_networks=options.pop("public_networks"))
        settings = FetchSettings(**{field.name: options.pop(field.name) for field in fields(FetchSettings)})
        return command(*args, fetch_settings=settings, **options)

    return _OPTIONS(with_settings)
