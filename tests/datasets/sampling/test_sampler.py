import asyncio
from collections import Counter
from itertools import product
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsgate.datasets.sampling.candidates import Filters, find_candidates
from jsgate.datasets.sampling.sampler import draw_sample
from jsgate.datasets.sampling.strata import STRATA, Quotas

FILTERS = Filters(platforms=frozenset())


def web(**counts):
    """URLs, each on a site of its own, and what a probe finds there."""
    outcomes = {"suspect": 1.0, "other": 0.0, "dead": "dns"}
    return {
        f"https://{kind}{number}.example/{'' if kind.startswith('home') else 'page'}": outcomes[
            kind.split("_")[1]
        ]
        for kind, count in counts.items()
        for number in range(count)
    }


def draw(pages, quotas, seed=0, **options):
    async def probe(urls):
        return {url: pages[url] for url in urls}

    with find_candidates(pages, FILTERS, seed) as candidates:
        return asyncio.run(draw_sample(candidates, quotas, probe, **options))


def strata(sample):
    return Counter(drawn.stratum for drawn in sample.urls)


def test_the_shares_are_met_by_probing_little_of_a_long_list():
    pages = web(home_suspect=200, home_other=800, inner_suspect=1000, inner_other=3000, inner_dead=1000)
    sample = draw(pages, Quotas(100))
    assert strata(sample) == {"home-suspect": 12, "home-other": 8, "inner-suspect": 48, "inner-other": 32}
    assert all(drawn.stratum.replace("-", "_") in drawn.url for drawn in sample.urls)
    assert sample.probed < 400  # One probe in five finds a suspect, so 300 are to be expected.
    assert list(sample.warnings()) == []


def test_the_weights_recover_the_rate_and_size_of_the_whole_list():
    pages = web(
        home_suspect=30, home_other=90, home_dead=30, inner_suspect=60, inner_other=240, inner_dead=90
    )
    # Large sites differ from small ones, so ignoring the cap on a site would show as bias.
    pages |= {f"https://large{site}.example/{page}": 0.0 for site in range(20) for page in range(9)}
    live = [url for url, outcome in pages.items() if outcome != "dns"]

    def needs_js(url):
        return "suspect" in url or "large1" in url

    samples = [draw(pages, Quotas(80), seed).urls for seed in range(100)]
    sizes = [sum(drawn.weight for drawn in urls) for urls in samples]
    totals = [sum(drawn.weight for drawn in urls if needs_js(drawn.url)) for urls in samples]
    assert mean(sizes) == pytest.approx(len(live), rel=0.02)
    assert mean(totals) / mean(sizes) == pytest.approx(mean(map(needs_js, live)), abs=0.015)
    assert mean(needs_js(drawn.url) for urls in samples for drawn in urls) > 0.6  # The true rate is 0.315.


def test_stopping_at_the_last_suspect_does_not_overstate_suspects():
    pages = web(inner_suspect=10, inner_other=90)
    sizes = [draw(pages, Quotas(5, 0), seed).strata[2].estimated_size for seed in range(200)]
    assert mean(sizes) == pytest.approx(10, abs=1.5)  # The plain share of the probes gives 13.


def test_a_short_stratum_is_reported_and_the_others_make_up_for_it():
    sample = draw(web(home_other=50, inner_suspect=5, inner_other=100), Quotas(50))
    assert strata(sample) == {"home-other": 10, "inner-suspect": 5, "inner-other": 35}
    assert list(sample.warnings()) == [
        "home-suspect ran short: 0 of the 6 wanted.",
        "inner-suspect ran short: 5 of the 24 wanted.",
    ]
    assert sum(drawn.weight for drawn in sample.urls) == pytest.approx(155)


def test_a_stratum_that_only_makes_room_is_not_called_short():
    sample = draw(web(home_suspect=12, home_other=12, inner_suspect=24, inner_other=48), Quotas(70))
    assert strata(sample) == {"home-suspect": 12, "home-other": 2, "inner-suspect": 24, "inner-other": 32}
    assert list(sample.warnings()) == ["inner-suspect ran short: 24 of the 34 wanted."]


@given(
    st.lists(st.integers(0, 30), min_size=4, max_size=4), st.integers(1, 60), st.floats(0, 1), st.floats(0, 1)
)
def test_a_sample_that_misses_its_quotas_always_says_why(counts, size, home_share, suspect_share):
    pages = web(**{str(s).replace("-", "_"): count for s, count in zip(STRATA, counts, strict=True)})
    sample = draw(pages, Quotas(size, home_share, suspect_share))
    assert any("ran short" in warning for warning in sample.warnings()) == any(
        s.drawn < s.wanted for s in sample.strata
    )


def test_home_pages_make_up_for_dead_inner_pages():
    sample = draw(web(home_suspect=50, home_other=50, inner_dead=100), Quotas(20))
    assert strata(sample) == {"home-suspect": 12, "home-other": 8}
    assert sample.dropped == {"dns": 100}


def test_the_search_for_suspects_ends_at_the_limit_of_probes():
    sample = draw(web(home_other=500, inner_other=500), Quotas(10), max_probes=60)
    assert (sample.probed, len(sample.urls)) == (60, 10)
    assert "--max-probes" in list(sample.warnings())[-1]


def test_a_stratum_that_is_left_out_is_said_to_be_missing_from_the_weights():
    sample = draw(web(home_other=50, inner_suspect=50, inner_other=50), Quotas(10, 0, 1))
    assert list(sample.warnings()) == [
        f"nothing was drawn from {stratum}, so the weights do not cover it."
        for stratum in ["home-other", "inner-other"]
    ]


def test_ranked_suspects_are_the_most_doubtful_of_those_probed():
    pages = {f"https://site{number}.example/page": number / 1000 for number in range(100)}
    sample = draw(pages, Quotas(20, 0, 0.5), rank_suspects=True)
    assert {drawn.url for drawn in sample.urls if drawn.stratum == "inner-suspect"} == set(list(pages)[-10:])


@given(
    st.lists(st.integers(0, 12), min_size=6, max_size=6), st.integers(1, 30), st.floats(0, 1), st.floats(0, 1)
)
def test_any_list_gives_as_many_distinct_live_urls_as_it_can(counts, size, home_share, suspect_share):
    kinds = map("_".join, product(["home", "inner"], ["suspect", "other", "dead"]))
    pages = web(**dict(zip(kinds, counts, strict=True)))
    live = {url for url, outcome in pages.items() if outcome != "dns"}
    sample = draw(pages, Quotas(size, home_share, suspect_share))
    assert len(sample.urls) == len({drawn.url for drawn in sample.urls} & live) == min(size, len(live))
    assert all(drawn.weight > 0 for drawn in sample.urls)


@given(
    st.lists(st.integers(0, 5), min_size=4, max_size=4), st.integers(1, 12), st.floats(0, 1), st.floats(0, 1)
)
def test_no_allocation_comes_closer_to_the_quotas(available, size, home_share, suspect_share):
    quotas = Quotas(size, home_share, suspect_share)

    def distance(n):
        return abs(sum(n) - size), abs(n[0] + n[1] - quotas.homes), abs(n[0] + n[2] - quotas.suspects)

    possible = list(product(*(range(count + 1) for count in available)))
    chosen = tuple(quotas.allocate(dict(zip(STRATA, available, strict=True))).values())
    assert chosen in possible
    assert distance(chosen) == min(map(distance, possible))
