import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsgate import InputError
from jsgate.features.html.urls import is_url, normalise_url, resolve


@pytest.mark.parametrize(
    ("given_as", "expected"),
    [
        (" Example.COM ", "https://example.com/"),
        ("//example.com/a", "https://example.com/a"),
        ("example.com:8443/a?to=http://b", "https://example.com:8443/a?to=http://b"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1:8000/a", "http://127.0.0.1:8000/a"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("HTTP://example.com:80/a/../b c", "http://example.com/b%20c"),
        ("straße.example/ü", "https://xn--strae-oqa.example/%C3%BC"),
        ("пример.рф", "https://xn--e1afmkfd.xn--p1ai/"),
        ("उदाहरण.भारत", "https://xn--p1b6ci4b4b3a.xn--h2brj9c/"),
        ("https://example.com/a#top", "https://example.com/a"),
        ("https://example.com/#/route#top", "https://example.com/#/route#top"),
        ("https://example.com/#!route", "https://example.com/#!route"),
    ],
)
def test_a_url_gets_the_spelling_that_a_browser_requests(given_as, expected):
    assert normalise_url(given_as) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("", "word", "two words", "12.5", "me@example.com", "mailto:me@example.com", "file:///etc/hosts"),
        *(
            "javascript:alert(1)",
            "http://",
            "http://[bad",
            "http://a.example:99999/",
            "http://a.example/\x1b[2J",
        ),
        *("https://a.example/\ufffd", "https://a.example/\udc80"),
        pytest.param("https://a.example/" + "x" * 20_000, id="long"),
    ],
)
def test_what_is_not_a_web_url_is_refused(text):
    with pytest.raises(InputError):
        normalise_url(text)


@given(st.sampled_from(["", "http://", "a.example/", "https://a.example/?"]), st.text())
def test_any_text_is_refused_or_becomes_stable_printable_ascii(start, rest):
    if is_url(start + rest):
        url = normalise_url(start + rest)
        assert url.isascii() and url.isprintable()
        assert normalise_url(url) == url


@pytest.mark.parametrize(
    ("target", "encoding", "expected"),
    [
        ("/档?name=港口#港", "gbk", "/%E6%A1%A3?name=%B8%DB%BF%DA#%E6%B8%AF"),
        ("?q=café au 港&b=%41", "cp1252", "/dir/page?q=caf%E9%20au%20%26%2328207%3B&b=%41"),
        ("?q=表", "cp932", "/dir/page?q=%95\\"),
        ("?q=é", "utf-16-le", "/dir/page?q=%C3%A9"),
        ("#?é", "cp1252", "/dir/page#?%C3%A9"),
        (" \\a\\..\\b\tc\n", "utf-8", "/bc"),
        ("\xa0a", "utf-8", "/dir/%C2%A0a"),
    ],
)
def test_a_target_resolves_as_in_a_browser(target, encoding, expected):
    assert resolve(target, "https://a.example/dir/page", encoding) == "https://a.example" + expected
