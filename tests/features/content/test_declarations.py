import httpx
import pytest
from support.articles import read_article

URL = "https://harbour.example/boats/list?page=2"


def read(head, body="", root="", **options):
    return read_article(f"<!DOCTYPE html><html {root}><head>{head}</head><body>{body}", URL, **options)


@pytest.mark.parametrize(
    ("head", "body", "title"),
    [
        ("<title> Boats &amp;\n tides </title>", "<h1>Other</h1>", "Boats & tides"),
        ('<title></title><meta property="og:title" content="Shared">', "<h1>Other</h1>", "Shared"),
        ("", "<svg><title>Icon</title></svg><h1>Heading</h1>", "Heading"),
        ("", "<p>Nothing</p>", None),
    ],
)
def test_the_title_is_the_first_that_the_page_gives(head, body, title):
    assert read(head, body).title == title


@pytest.mark.parametrize(
    ("root", "head", "header", "language"),
    [
        ('lang="PT_br"', "", "de", "pt-BR"),
        ('xml:lang="zh-hant"', "", "", "zh-Hant"),
        ('lang="{{ lang }}"', '<meta http-equiv="Content-Language" content="nl">', "de", "nl"),
        ("", "", "de, en", "de"),
        ("", "", "", None),
    ],
)
def test_the_language_is_as_declared(root, head, header, language):
    assert read(head, root=root, headers={"Content-Language": header}).language == language


@pytest.mark.parametrize(
    ("head", "body", "header", "canonical"),
    [
        ('<link rel="Canonical" href="list">', "", "", "https://harbour.example/boats/list"),
        ('<base href="/v2/"><link rel="canonical" href="list">', "", "", "https://harbour.example/v2/list"),
        ("", "", '</a.css>; rel=preload, </all>; rel="canonical"', "https://harbour.example/all"),
        ("", '<p>A comment <link rel="canonical" href="https://other.example/">', "", None),
        ('<link rel="canonical" href="javascript:go()">', "", "", None),
    ],
)
def test_the_canonical_address_is_absolute(head, body, header, canonical):
    assert read(head, body, headers={"Link": header}).canonical == canonical


@pytest.mark.parametrize(
    ("head", "headers", "robots"),
    [
        ("", [], ()),
        ('<meta name="ROBOTS" content="NoIndex follow">', ["noarchive"], ("noindex", "follow", "noarchive")),
        ('<meta name="robots" content="none">', ["noindex"], ("noindex", "nofollow")),
        ('<meta name="robots" content="max-image-preview: none">', [], ("max-image-preview:none",)),
        ('<meta name="otherbot" content="none"><meta name="AcmeBot" content="nofollow">', [], ("nofollow",)),
        ("", ["otherbot: noindex, nofollow", "noarchive", "acmebot: nosnippet"], ("noarchive", "nosnippet")),
        (
            "",
            ["unavailable_after: Fri, 25 Jun 2027 15:00:00 GMT, nofollow"],
            ("unavailable_after:fri, 25 jun 2027 15:00:00 gmt", "nofollow"),
        ),
    ],
)
def test_robots_directives_count_unless_they_name_another_crawler(head, headers, robots):
    sent = httpx.Headers([("X-Robots-Tag", value) for value in headers])
    assert read(head, headers=sent, agent="acmebot/1.0 (+https://acme.example/otherbot)").robots == robots


@pytest.mark.parametrize(
    "agent",
    [
        "Mozilla/5.0 (compatible; acmebot/1.0)",
        "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; AcmeBot; +https://a.example/otherbot)",
        "Mozilla/5.0 (X11; Linux x86_64) Chrome/140.0 Safari/537.36 acmebot/2 (otherbot@acme.example)",
    ],
)
def test_a_crawler_is_named_anywhere_in_its_user_agent(agent):
    head = "".join(f'<meta name="{name}" content="{rule}">' for name, rule in
                   [("acmebot", "noindex"), ("otherbot", "noarchive"), ("mozilla", "nosnippet")])  # fmt: skip
    found = read(head, headers={"X-Robots-Tag": "acmebot: nofollow"}, agent=agent)
    assert found.robots == ("noindex", "nofollow")
