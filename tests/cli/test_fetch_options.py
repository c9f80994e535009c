import click
import pytest
from click.testing import CliRunner

from jsgate.cli.options.fetch import fetch_options
from jsgate.web.fetch.fetcher import FetchSettings


@click.command()
@fetch_options
def command(fetch_settings):
    return fetch_settings


def test_the_defaults_are_those_of_the_settings():
    assert command([], standalone_mode=False) == FetchSettings()


def test_options_become_settings():
    arguments = [
        "--header",
        "X-Key:  a:b",
        "--cookie",
        "s=1=2",
        "--no-robots",
        "--public-network",
        "10.0.0.0/8",
    ]
    settings = command(arguments, standalone_mode=False)
    assert settings.headers_for("http://a.test/", "http://a.test/") == {"x-key": "a:b", "cookie": "s=1=2"}
    assert not settings.obey_robots
    assert not settings.policy.is_private("10.1.1.1")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--header", "secret"],
        ["--header", "A: secret\r\nB: c"],
        ["--cookie", "secret"],
        ["--proxy", "ftp://me:secret@proxy.test"],
        ["--user-agent", "bötchen"],
        ["--public-network", "nowhere"],
    ],
)
def test_a_malformed_option_is_refused_without_showing_secrets(arguments):
    result = CliRunner().invoke(command, arguments)
    assert result.exit_code == 2
    assert arguments[0] in result.output and "secret" not in result.output
