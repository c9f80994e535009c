import httpx
import pytest
from requests.structures import CaseInsensitiveDict
from scrapy.http import Headers
from support.pages import ARTICLE, SHELL

from jsgate import Gate, InputError, Page

URL = "https://harbour.example/old"


@pytest.mark.parametrize(
    "headers",
    [
        {b"LOCATION": b"/caf\xe9", "Set-Cookie": "key=1"},
        {"location": "/caf\udce9"},
        httpx.Headers([(b"Location", b"/caf\xe9"), (b"Location", b"/second")]),
        CaseInsensitiveDict({"Location": "/caf\xe9"}),
        Headers({"Location": [b"/caf\xe9"], "Set-Cookie": ["a=1", "b=2"]}),
    ],
    ids=["bytes", "aiohttp", "httpx", "requests", "scrapy"],
)
def test_the_headers_of_any_client_give_the_address_that_a_browser_requests(headers):
    assert Page(b"", headers=headers).headers == {"location": "/caf%E9"}
    assert (
        Gate().decide(b"", URL, status=302, headers=headers).redirect_to == "https://harbour.example/caf%E9"
    )


def test_arguments_outrank_headers():
    headers = {"Content-Type": "text/plain", "Location": "/b"}
    assert Gate().decide(ARTICLE, headers=headers).reason == "not_html"
    page = Page(ARTICLE, URL, "text/html", 302, "/a", headers)
    assert (page.content_type, page.location) == ("text/html", "/a")


@pytest.mark.parametrize("headers", ["Refresh: 0", [("Refresh", "0")], {1: "a"}, {"Refresh": 0}, {"a": [[]]}])
def test_what_is_no_mapping_of_headers_is_refused(headers):
    with pytest.raises(InputError, match="header"):
        Gate().decide(ARTICLE, headers=headers)


@pytest.mark.parametrize("body", ["", "Moved", '<base href="//cdn.example"><p>Moved</p>', SHELL])
def test_a_refresh_header_redirects(body):
    decision = Gate().decide(body, URL, headers={"refresh": "0; url=/new"})
    assert (decision.action, decision.redirect_to) == ("redirect", "https://harbour.example/new")


@pytest.mark.parametrize("value", ["0", "600; url=/new", "no-cache", f"1;{URL}"])
def test_a_refresh_header_that_leads_nowhere_soon_changes_nothing(value):
    assert Gate().decide(SHELL, URL, headers={"Refresh": value}) == Gate().decide(SHELL, URL)


@pytest.mark.parametrize("body", ["", SHELL])
@pytest.mark.parametrize(
    ("name", "value", "status", "reason"),
    [
        ("CF-Mitigated", "challenge", 403, "bot_challenge"),
        ("x-amzn-waf-action", "Challenge", 202, "bot_challenge"),
        ("x-amzn-waf-action", "captcha", 405, "captcha"),
        ("X-Vercel-Mitigated", "challenge", 429, "bot_challenge"),
        ("x-kpsdk-ct", "0abc", 429, "bot_challenge"),
    ],
)
def test_a_vendor_announces_its_wall(body, name, value, status, reason):
    decision = Gate().decide(body, URL, status=status, headers={name: value})
    assert (decision.action, decision.reason, decision.detail) == ("blocked", reason, name.lower())


def test_a_vendor_that_lets_the_page_through_is_no_wall():
    headers = {"Server": "cloudflare", "cf-ray": "1", "x-datadome": "protected", "x-kpsdk-ct": "0abc"}
    assert Gate().decide(ARTICLE, headers=headers).action == "static"


def test_of_several_content_types_the_last_counts_and_keeps_the_charset():
    types = ["text/plain", "text/html; charset=koi8-r", "text/html"]
    assert Page(b"", headers={"Content-Type": types}).content_type == types[1]
