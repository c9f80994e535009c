import pytest

from jsgate import InputError
from jsgate.serving.crawl.scope import Rules, Scope


def scope(**rules):
    made = Scope(Rules(**rules), max_redirects=2)
    made.start_at("https://www.example.com/")
    made.start_at("https://ann.github.io/")
    return made


@pytest.mark.parametrize(
    ("url", "rules", "cause"),
    [
        ("http://shop.example.com/a", {}, None),
        ("https://bob.github.io/", {}, "other_site"),
        ("https://example.com:9200/", {}, "other_site"),
        ("https://example.org/", {"allow_site": ["example.org"]}, None),
        ("https://ads.example.com/", {"allow_site": ["*"], "deny_site": ["ads.example.com"]}, "denied_site"),
        ("https://example.com/a/b/c.html?d=/e/f", {"max_dir_depth": 2}, None),
        ("https://example.com/a/b/c/", {"max_dir_depth": 2}, "dir_depth"),
        ("https://example.com/a", {"max_depth": 0}, "depth"),
        ("https://example.com/docs/a", {"include": ["/blog/", "/docs/"]}, None),
        ("https://example.com/shop/a", {"include": ["/docs/"]}, "pattern"),
        ("https://example.com/docs/old", {"include": ["/docs/"], "exclude": ["old$"]}, "pattern"),
    ],
)
def test_a_link_is_followed_or_excluded_with_its_cause(url, rules, cause):
    assert scope(**rules).exclusion(url, depth=1, redirects=0) == cause


def test_limits_on_links_spare_a_start_url():
    assert scope(include=["/docs/"], max_dir_depth=0).exclusion("https://example.com/en/", 0, 1) is None


def test_a_chain_of_redirects_ends():
    assert scope().exclusion("https://example.com/a", 0, 3) == "too_many_redirects"


@pytest.mark.parametrize(
    ("word", "text", "dropped"),
    [
        ("sex", "Walks in Essex", False),
        ("casino", "The CASINO.", True),
        ("straße", "STRASSE", True),
        ("free  money", "Free\nmoney", True),
        ("c++", "Learn C++ now", True),
        ("赌场", "欢迎光临赌场酒店", True),
        ("casino", "欢迎casino酒店", True),
        (" ", "Any text", False),
    ],
)
def test_a_word_drops_a_page_only_where_it_stands_whole(word, text, dropped):
    assert scope(drop_word=[word]).drops_text(text) == dropped


def test_content_types_match_without_case_or_parameters():
    takes = scope(content_type=["Text/*"]).takes_type
    assert [takes("TEXT/plain; charset=utf-8"), takes(None), takes("application/pdf")] == [True, True, False]


@pytest.mark.parametrize(
    ("rules", "message"),
    [({"exclude": ["*.pdf"]}, "not a regular expression"), ({"content_type": ["pdf"]}, "not a content type")],
)
def test_a_bad_rule_is_named(rules, message):
    with pytest.raises(InputError, match=message):
        scope(**rules)


def test_only_this_runs_start_urls_get_credentials_and_each_host_its_own():
    scope = Scope(Rules(), 10)
    scope.start_at("https://example.org/")
    starts = ["https://ann:key@shop.example.com/", "https://example.com/", "https://shop.example.com/b"]
    for url in starts:
        scope.name(url)
    hosts = ("shop.example.com", "www.example.com", "example.org")
    assert [scope.named_url(f"https://{host}/a") for host in hosts] == [*starts[:2], ""]
