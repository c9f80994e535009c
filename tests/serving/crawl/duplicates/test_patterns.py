import calendar
from contextlib import closing

import pytest
from support.crawling import HOME, Session, crawl_offline, kept_paths, prose, story
from support.pages import page

from jsgate.serving.crawl.duplicates.patterns import Novelty, patterns_of


@pytest.mark.parametrize(
    ("path", "patterns"),
    [
        ("calendar/2031/march", ["/calendar/*/march", "/calendar/*/*"]),
        ("wiki/Tides?do=edit&at=2", ["/wiki/Tides?at=*&do=*", "/*/*?at=*&do=*"]),
        ("about", ["/about"]),
        ("#/day/12?view=list", ["/#/day/*?view=*", "/*/*/*?view=*"]),
    ],
)
def test_a_url_has_a_narrow_pattern_and_a_wide_one(path, patterns):
    assert patterns_of(HOME + path) == ["a.test" + pattern for pattern in patterns]


def test_other_numbers_and_another_order_are_nothing_new():
    novelty, lines = Novelty(), [prose(seed, 10) for seed in range(5)]
    assert novelty.is_new("\n".join([*lines, "Week 1 of the season in which the boats go out"]))
    assert not novelty.is_new("\n".join([*reversed(lines), "Week 2 of the season in which the boats go out"]))
    assert novelty.is_new("港の事務所は朝六時に開き、最初の船が夜の漁から戻ります")


def site_with_traps(path):
    """Thirty articles in a chain, each linking to an endless calendar, a login and a sort order."""
    kind, _, rest = path[1:].partition("/")
    if kind == "calendar":
        year, month = divmod(int(rest), 12)
        links = "".join(f'<a href="/calendar/{int(rest) + step}">Go</a>' for step in (-12, -1, 1, 12))
        return page(f"<main><h1>{calendar.month_name[month + 1]} {year}</h1><p>No events.</p>{links}</main>")
    if path.startswith("/login"):
        return page(f"<main><h1>Sign in</h1><p>To go on to {path[-2:]}, give your name.</p></main>")
    if path.startswith("/list"):
        items = sorted(range(6), key=lambda item: hash((item, int(path.rpartition("=")[2]))))
        return page(f"<main>{''.join(prose(f'item {item}') for item in items)}</main>")
    number = int(rest or 0)
    traps = (f"/calendar/{24_000 + number}", f"/login?next={number}", f"/list?sort={number}")
    return story(number, *traps, f"/news/{min(number + 1, 30)}")


def test_traps_are_put_last_and_named(tmp_path):
    crawl_offline(tmp_path, site_with_traps, max_pages=50)
    assert sum(path.startswith("/news") for path in kept_paths(tmp_path)) == 30
    with closing(Session(tmp_path)) as session:
        named = {pattern for pattern, *_ in session.store.summary().put_last}
    assert named == {"a.test/calendar/*", "a.test/login?next=*", "a.test/list?sort=*"}


def test_what_is_put_last_waits_for_the_pages_in_flight(tmp_path):
    crawl_offline(tmp_path, site_with_traps, max_pages=30)
    with closing(Session(tmp_path)) as session:
        taken = session.available()
    assert sum("/news/" in url for url in taken) == 1
    assert not any("/calendar/" in url for url in taken)


def test_a_pattern_that_gives_something_new_again_gets_its_turn_back(tmp_path):
    site = {"/": story("home", *(f"/boat/{n}" for n in range(12)))}
    site |= {f"/boat/{n}": page(f"<h1>Boat {n}</h1>") if n < 6 else story(n) for n in range(12)}
    crawl_offline(tmp_path, site)
    assert kept_paths(tmp_path) == list(site)
    with closing(Session(tmp_path)) as session:
        assert session.store.summary().put_last == [("a.test/boat/*", 3, 0)]


def test_a_chain_of_duplicates_is_named_too(tmp_path):
    crawl_offline(tmp_path, lambda path: story("same", f"/day/{int(path[5:] or 0) + 1}"))
    with closing(Session(tmp_path)) as session:
        assert [pattern for pattern, *_ in session.store.summary().put_last] == ["a.test/day/*"]
