from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.crawling import HOME, RENDER, Crawl, Session, crawl_offline, kept_paths, prose, rendering, story
from support.pages import SHELL, page

from jsgate.features.html.urls import normalise_url
from jsgate.serving.crawl.duplicates.addresses import Addresses

TOKEN = "0f3a9c2b7d6e4f1a8b5c0d9e"


@pytest.mark.parametrize(
    ("linked", "tidy"),
    [
        ("a?utm_source=mail&UTM_Medium=x", "a"),
        ("a?b=2&fbclid=x&a=1", "a?b=2&a=1"),
        ("a;jsessionid=1F2E.node1?b=2", "a?b=2"),
        ("a?PHPSESSID=abc", "a"),
        (f"(S({TOKEN}))/a.aspx", "a.aspx"),
        ("#/guide#install", "#/guide"),
        ("#/guide?utm_campaign=x", "#/guide"),
        ("#/", ""),
        ("#!", ""),
    ],
)
def test_needless_parts_are_removed(linked, tidy):
    assert Addresses().tidy(HOME + linked) == HOME + tidy


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("a?x=1&y=2", "a?y=2&x=1", True),
        ("a?q=b+c", "a?q=b%20c", True),
        ("#/a?x=1&y=2", "#/a?y=2&x=1", True),
        ("a?stop=x&stop=y", "a?stop=y&stop=x", False),
        ("a?ref=main", "a?ref=next", False),
        (f"a?sid={TOKEN}", f"a?sid={TOKEN[::-1]}", False),
        ("#/boat?id=ada", "#/boat?id=bea", False),
        ("a?q=%B8%DB", "a?q=%BF%DA", False),
        ("a;v=1", "a;v=2", False),
        ("a?cfid=1", "a?cfid=2", False),
        ("a?utm_zone=31", "a?utm_zone=32", False),
    ],
)
def test_only_the_addresses_of_one_page_share_a_key(one, other, same):
    assert (Addresses().key(HOME + one) == Addresses().key(HOME + other)) == same


@given(st.lists(st.sampled_from([*"?&=#/;!%[a", "utm_id", "jsessionid", "id", "%ff"]), max_size=12))
def test_a_tidy_address_is_a_url_of_the_same_page(parts):
    addresses = Addresses([(HOME, "id")])
    url = normalise_url(HOME + "".join(parts))
    tidy = addresses.tidy(url)
    assert addresses.tidy(tidy) == tidy == normalise_url(tidy)
    assert addresses.key(tidy) == addresses.key(url)


def test_an_address_that_gives_a_duplicate_away_costs_no_request_and_no_place(tmp_path):
    links = ["/a;jsessionid=1", "/a?utm_source=x", "/a", "/b?x=1&y=2", "/b?y=2&x=1", "/c"]
    site = {"/": story("home", *links), "/a": story("a"), "/b?x=1&y=2": story("b"), "/c": story("c")}
    assert crawl_offline(tmp_path, site, max_pages=4) == kept_paths(tmp_path) == list(site)
    assert Crawl(tmp_path).statuses()[HOME + "b?y=2&x=1"] == ("duplicate", "address")
    assert crawl_offline(tmp_path, site, revisit_after=0) == list(site)


def test_the_session_of_a_start_url_is_kept(tmp_path):
    site = {"/;jsessionid=1": story("home", "/a;jsessionid=1", "/"), "/a;jsessionid=1": story("a")}
    assert crawl_offline(tmp_path, site, [HOME + ";jsessionid=1"]) == list(site)


def test_a_shorter_way_to_another_address_counts_for_the_page(tmp_path):
    with closing(Session(tmp_path, max_depth=3)) as session:
        session.visit()
        for depth in (3, 1):
            session.frontier.add([HOME + "a?gclid=1"], depth, private=True)
        entry = session.take()
    assert (entry.url, entry.depth) == (HOME + "a", 1)


@pytest.mark.parametrize("session", [f"sid={TOKEN}{{0}}", "CFID={0}&CFTOKEN=9{0}", "visit=c0ffee{0:04}"])
def test_a_parameter_is_taken_for_a_session_once_it_has_changed_nothing(tmp_path, session):
    visits = iter(range(100))

    def site(path):
        name, query = path.partition("?")[0], session.format(next(visits)).replace("&", "&amp;")
        return story(name, *(f"/{other}?{query}" for other in "abcdef"))

    requested = crawl_offline(tmp_path, site)
    assert len(kept_paths(tmp_path)) == 7
    assert len(requested) <= 14


def test_two_stories_that_are_alike_do_not_make_a_session_of_their_id(tmp_path):
    paths = [f"/story?sid={TOKEN}{number}" for number in range(6)]
    site = {"/": story("home", *paths)}
    for number, path in enumerate(paths):
        site[path] = story(max(number, 1), "/", path.replace("story", "print"))
    crawl_offline(tmp_path, site, exclude=["print"])
    assert kept_paths(tmp_path) == list(site)


def test_a_page_that_two_shops_share_does_not_make_a_session_of_the_shops_id(tmp_path):
    def site(path):
        name, _, shop = path.partition("?")
        if not shop:
            return story("home", *(f"/terms?shop={TOKEN}{number}" for number in range(3)))
        return story(name if name == "/terms" else path, f"/stock?{shop}", f"/staff?{shop}")

    crawl_offline(tmp_path, site)
    assert sum(path.startswith("/stock") for path in kept_paths(tmp_path)) == 3


def test_anchors_in_hash_routes_cost_no_render_in_this_run_or_the_next(tmp_path):
    def site(path):
        route = path.removeprefix("/").removeprefix("#/")
        links = [f"#/{route}?id=top", "#/guide?id=install", "#/api?id=calls", "#/api#calls", "#/boat?id=7"]
        anchors = "".join(f'<a href="{link}">On</a> ' for link in links)
        dom = page(f'<main><h1 id="top">At {route}</h1>{prose(route)}</main><nav>{anchors}</nav>')
        return {"html": SHELL, "decision": RENDER, "rendering": rendering(dom, HOME + path[1:])}

    requested = crawl_offline(tmp_path, site, max_pages=1, exclude=["7.+top"])
    requested += crawl_offline(tmp_path, site, exclude=["7.+top"])
    assert requested == ["/", "/#/guide", "/#/api", "/#/boat?id=7"]
