from collections import Counter

import pytest

from jsgate import InputError
from jsgate.datasets.sampling.candidates import Filters, find_candidates, read_platforms

LIST = [
    "not a url",
    "Shop.example/a?id=1",
    "https://shop.example:443/a?utm_source=mail&id=1#top",
    "http://old.example/",
    "https://m.youtube.com/watch",
    "https://play.google.com/store",
    "https://google.com/",
    *(f"https://{number}.big.example/page" for number in range(12)),
    "https://a.github.io/index.html",
    "https://b.github.io/#/route",
]


def candidates(entries=LIST, seed=0, **filters):
    with find_candidates(entries, Filters(**filters), seed) as found:
        return found.funnel, list(found.shuffled[True]), list(found.shuffled[False])


def test_the_funnel_counts_what_each_step_leaves():
    funnel, homes, inners = candidates()
    steps = ["listed", "valid", "distinct", "HTTPS", "not a platform", "at most 3 a site"]
    assert list(funnel.items()) == list(zip(steps, [21, 20, 19, 18, 16, 7], strict=True))
    assert {home.url for home in homes} == {"https://google.com/", "https://a.github.io/index.html"}
    assert sorted(inner.site_weight for inner in inners) == [1, 1, 4, 4, 4]


def test_each_step_can_be_left_out():
    funnel, homes, inners = candidates(dedupe=False, https_only=False, platforms=frozenset(), per_site=0)
    assert (funnel, len(homes + inners)) == ({"listed": 21, "valid": 20}, 20)


def test_a_platform_list_of_ones_own_replaces_the_built_in_one(tmp_path):
    (path := tmp_path / "platforms.txt").write_text("# ours\nhttps://www.Big.example/\n")
    funnel, _, _ = candidates(platforms=read_platforms(path))
    assert funnel["not a platform"] == 6


@pytest.mark.parametrize(("entry", "left"), [("github.io", 16), ("a.github.io", 17), ("*.big.example", 6)])
def test_a_platform_takes_its_subdomains_even_where_each_is_a_site(entry, left, tmp_path):
    (path := tmp_path / "platforms.txt").write_text(entry)
    assert candidates(platforms=read_platforms(path))[0]["not a platform"] == left


@pytest.mark.parametrize("entry", ["YouTube", "google.com/maps"])
def test_a_platform_that_is_not_a_host_is_refused(entry, tmp_path):
    (path := tmp_path / "platforms.txt").write_text(f"x.com\n{entry}")
    with pytest.raises(InputError, match=f"platforms.txt: '{entry}' is not a host"):
        read_platforms(path)


def test_the_seed_decides_and_the_order_of_the_list_does_not():
    assert candidates(LIST[::-1]) == candidates() != candidates(seed=1)


def test_every_url_of_a_site_has_the_same_chance():
    urls = [f"big.example/{number}" for number in range(4)]
    draws = (candidates(urls, seed, per_site=1, platforms=frozenset())[2][0].url for seed in range(400))
    assert sorted(round(count / 100) for count in Counter(draws).values()) == [1, 1, 1, 1]
