import json
from itertools import combinations

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from support.crawling import crawl_offline, story

from jsgate import InputError, LimitError
from jsgate.cli.main import main
from jsgate.files.url_lists import read_urls
from jsgate.serving.crawl.communities.cores import find_communities
from jsgate.serving.crawl.communities.link_graph import LinkGraph, read_link_graph

CENTRES = [f"https://centre{number}.example/" for number in range(3)]
FANS = [f"https://fan{number}.example/" for number in range(3)]


def row(url, links=CENTRES, **fields):
    return {"url": url, "final_url": url, "rendered": False, "text": f"At {url}", "links": links} | fields


@pytest.fixture
def cores(tmp_path):
    def find(rows, tail="", **options):
        (tmp_path / "pages.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows) + tail)
        return find_communities(read_link_graph(tmp_path), **{"max_cores": 100} | options)[0]

    return find


def brute_force(links, sites, i, j):
    found = set()
    for size in range(j, 7):
        for centres in map(frozenset, combinations(range(6), size)):
            fans = [fan for fan in links if centres <= links[fan]]
            if len({sites[fan] for fan in fans}) >= i and centres == frozenset.intersection(
                *map(links.get, fans)
            ):
                found.add((frozenset(fans), centres))
    return found


TARGETS = st.integers(0, 63).map(lambda bits: frozenset(n for n in range(6) if bits >> n & 1))


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.sampled_from("abcdef"), TARGETS, TARGETS), min_size=3, max_size=9),
    st.integers(2, 3),
    st.integers(1, 3),
)
def test_the_cores_are_those_that_brute_force_finds(pages, i, j):
    sites = ["centre"] * 6 + [site for site, _, _ in pages]
    static = {fan: targets for fan, (_, targets, _) in enumerate(pages, 6)}
    scripted = {fan: targets - static[fan] for fan, (_, _, targets) in enumerate(pages, 6)}
    links = {fan: static[fan] | scripted[fan] for fan in static}
    graph = LinkGraph(list(range(len(sites))), sites, links, scripted, 6, {})
    found, _ = find_communities(graph, i, j, popular=99, max_cores=99)
    expected = brute_force(links, sites, i, j)
    assert len(found) == len(expected)
    assert {(frozenset(core.fans), frozenset(core.centres)) for core in found} == expected
    for core in found:
        without_js = {fan: static[fan] & set(core.centres) for fan in core.fans}
        assert core.needs_js == (not brute_force(without_js, sites, i, j))


def test_fans_must_be_on_different_sites(cores):
    assert cores(map(row, [*FANS[:2], "https://www.fan0.example/other"])) == []


def test_a_link_within_a_site_does_not_count(cores):
    assert cores(map(row, [*FANS[:2], "https://blog.centre0.example/"])) == []


def test_a_mirrored_page_counts_once(cores):
    assert cores([row(FANS[0]), row(FANS[1], text="Same words"), row(FANS[2], text="Same\nwords")]) == []


def test_the_last_row_of_a_revisited_page_wins(cores):
    assert cores([*map(row, FANS), row(FANS[0], [])]) == []
    assert len(cores([row(FANS[0], []), *map(row, FANS)])) == 1


def test_links_are_matched_across_spellings_and_redirects(cores):
    links = ["HTTPS://centre0.example#top", "https://old.example/", "https://short.example/", "http://[bad"]
    moved = [
        row("https://old.example/", [], final_url=CENTRES[1]),
        row("https://short.example/", [], redirect_to="https://hop.example/"),
        row("https://hop.example/", [], redirect_to=CENTRES[2]),
    ]
    [core] = cores([*map(row, FANS[:2]), row(FANS[2], links), *moved])
    assert (core.fans, core.centres) == (FANS, CENTRES)


def test_a_target_that_nearly_everyone_links_to_is_dropped(cores):
    everyone = [f"https://popular{number}.example/" for number in range(3)]
    rows = [row(f"https://other{number}.example/", everyone) for number in range(9)]
    rows += [row(fan, CENTRES + everyone) for fan in FANS]
    assert [core.centres for core in cores(rows)] == [CENTRES]
    assert len(cores(rows, popular=12)) == 2


def test_pruning_goes_on_until_nothing_changes():
    chain = {fan: frozenset({fan - 5000, fan - 4999}) for fan in range(5000, 9999)}
    names = list(map(str, range(10_000)))
    _, funnel = find_communities(LinkGraph(names, names, chain, {}, 4999, {}), 2, 2, max_cores=1)
    assert list(funnel.values()) == [9998, 0]


def test_too_many_cores_are_refused(cores):
    targets = [f"https://centre{number}.example/" for number in range(40)]
    rows = [row(f"https://fan{n}.example/", targets[:n] + targets[n + 1 :]) for n in range(40)]
    with pytest.raises(LimitError, match="more than 100 cores"):
        cores(rows, popular=99)


def test_half_a_last_line_is_ignored_and_other_damage_is_refused(cores):
    assert len(cores(map(row, FANS), tail='{"url": "ht')) == 1
    for tail in "{\n", "[]\n", '{"url": "a.example", "links": [1]}\n':
        with pytest.raises(InputError, match=r"pages\.jsonl: line 4 is not"):
            cores(map(row, FANS), tail=tail)


def test_the_command_shows_cores_that_need_javascript_and_writes_the_members(cores, tmp_path):
    cores([*map(row, FANS[:2]), row(FANS[2], js_links=CENTRES[:2])])
    command = ["communities", str(tmp_path), "-o", str(members := tmp_path / "members.txt")]
    assert "3 fans on 3 sites, 3 centres, only through JavaScript" in CliRunner().invoke(main, command).stdout
    assert list(read_urls(members)) == CENTRES + FANS
    assert "--overwrite" in CliRunner().invoke(main, command).stderr
    assert "should end in .txt" in CliRunner().invoke(main, [*command, "-o", str(tmp_path / "m.csv")]).stderr
    result = CliRunner().invoke(main, [*command, "--overwrite", "--json", "--js-only"])
    assert json.loads(result.stdout) == {
        "fans": FANS,
        "centres": CENTRES,
        "sites": 3,
        "js_links": 2,
        "needs_js": True,
    }


def test_a_page_that_a_revisit_dropped_gives_no_links(tmp_path):
    site = {"/": story("home", "/a", CENTRES[0]), "/a": story("a", CENTRES[1], more="<p>Casino</p>")}
    crawl_offline(tmp_path, site)
    assert CENTRES[1] in read_link_graph(tmp_path).urls
    crawl_offline(tmp_path, site, revisit_after=0, drop_word=["casino"])
    assert set(CENTRES) & set(read_link_graph(tmp_path).urls) == {CENTRES[0]}
