import json
import sqlite3
import threading
from contextlib import closing

import httpx
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from support.crawling import HOME, Session, crawl_offline
from support.pages import page

from jsgate.cli.main import main
from jsgate.serving.crawl.search.index import SearchIndex
from jsgate.serving.crawl.search.server import search_server
from jsgate.web.rendering import Rendering

TEXTS = {
    "tides": "High water is at noon.\nThe Café Øresund opens at low water.",
    "water": "The water is high in the STRASSE.",
    "tokyo": "東京都の港は広い。",
    "east": "関東、京都と大阪",
    "korean": "서울에서 만나요",
    "code": "Written in C++ and sent by e-mail: NOT near(OR) *",
    "plain": "Vitamin C, 2+2",
}


def add(folder, name, text, **fields):
    row = {
        "url": f"https://a.example/{name}",
        "action": "static",
        "status": 200,
        "rendered": False,
        "text": text,
    }
    with (folder / "pages.jsonl").open("a") as file:
        print(json.dumps(row | fields), file=file)


def search(folder, query, *flags, code=0):
    result = CliRunner().invoke(main, ["search", str(folder), *flags, "--", query], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def hits(folder, query):
    return list(map(json.loads, search(folder, query, "--json").stdout.splitlines()))


def names(folder, query):
    return [hit["url"].rpartition("/")[2] for hit in hits(folder, query)]


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crawl")
    for name, text in TEXTS.items():
        add(folder, name, text)
    return folder


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("water high", "tides water"),
        ('"high water"', "tides"),
        ("“high water” noon", "tides"),
        ('"high water', "tides water"),
        ("CAFE oresund", "tides"),
        ("cafe\u0301", "tides"),
        ("straße", "water"),
        ("東京", "tokyo"),
        ("京都", "east tokyo"),
        ("港", "tokyo"),
        ("서울", "korean"),
        ("c++", "code"),
        ("c", "plain"),
        ("2+2", "plain"),
        ("E-Mail", "code"),
        ("NOT near(OR)", "code"),
        ("-noon", "tides"),
        ("wat*", ""),
        ("text:water", ""),
        ("*", ""),
    ],
)
def test_what_a_query_finds(crawl, query, found):
    assert sorted(names(crawl, query)) == found.split()


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from('"*^:(){}+#- c東'), max_size=12))
def test_no_query_is_an_error_and_each_hit_shows_a_match(crawl, query):
    index = SearchIndex(crawl)
    index.catch_up()
    assert [len(hit.pieces) > 1 for hit in index.search(query)] == [True] * index.count(query)


def test_the_title_and_the_main_content_outrank_a_menu(tmp_path):
    for number in range(9):
        add(tmp_path, f"other-{number}", "Nothing here")
    add(tmp_path, "menu", "Ferries\nOther matters", title="Home", markdown="Other [matters](/ferries)")
    add(tmp_path, "main", "Ferries\nOther matters", title="Boats", markdown="Ferries")
    add(tmp_path, "title", "Boats\nOther matters", title="Ferries", markdown="Boats")
    assert names(tmp_path, "ferries") == ["title", "main", "menu"]


def test_the_snippet_is_cut_round_the_match_in_the_pages_own_spelling(tmp_path):
    add(tmp_path, "a", f"Straße\n{'Große Füße. ' * 50}Zur Straße hin. {'Ende gut. ' * 50}")
    index = SearchIndex(tmp_path)
    index.catch_up()
    [(before, match, after)] = [hit.pieces for hit in index.search("strasse")]
    assert (before[0], before[-4:], match, after[:5], after[-1]) == ("…", "Zur ", "Straße", " hin.", "…")


def test_the_snippet_is_from_the_main_content_unless_only_the_rest_matches(tmp_path):
    footer = "Tides and ferries are the business of the Harbour Trust, registered in Leith."
    opening = "The first boat of the day leaves the north quay at six."
    main = f"# Boats\n\n{opening}\n\nAsk about [tides](/t) at the **desk**."
    text = f"Home\nBoats\n{opening}\nAsk about tides at the desk.\n{footer}"
    add(tmp_path, "a", text, title="Boats | Harbour Trust", markdown=main)
    snippets = [hits(tmp_path, query)[0]["snippet"] for query in ("tides ferries", "harbour", "ferries")]
    assert snippets == ["Ask about tides at the desk.", f"{opening} Ask about tides at the desk.", footer]


def add_rendered(folder, name, before, after):
    with closing(Session(folder, [HOME + name])) as session:
        session.answer(session.take(), before, rendering=Rendering(after, HOME + name, True, (), (), ()))


def test_a_hit_is_marked_only_when_the_downloaded_page_would_not_match(tmp_path):
    before = "<title>Port</title><h1>Harbour</h1><p>The ferry costs <b></b></p>"
    add_rendered(
        tmp_path, "", before, "<title>Port fares</title><h1>Harbour</h1><p>The ferry costs <b>nine</b></p>"
    )
    queries = {"harbour": False, "port": False, "ferry": False, "fares": True, "ferry nine": True}
    queries |= {'"ferry costs"': False, '"costs nine"': True}
    assert {query: hits(tmp_path, query)[0]["only_rendered"] for query in queries} == queries
    assert "Port fares  [found only by rendering]" in search(tmp_path, "nine").stdout

    add_rendered(tmp_path, "bus", "<p>The bus takes <b></b></p>", "<p>The bus takes <b>hours</b></p>")
    assert [hits(tmp_path, query)[0]["only_rendered"] for query in ("bus", "hours")] == [False, True]


@pytest.mark.parametrize("damage", [None, b"", b"no archive", b"\x1f\x8b\x08 cut short"])
def test_without_the_download_a_hit_is_found_and_its_mark_is_unknown(tmp_path, damage):
    add(tmp_path, "app", "Harbour\nFerry times", rendered=True, js_text="Ferry times")
    if damage is not None:
        (tmp_path / "pages.warc.gz").write_bytes(damage)
    assert [hits(tmp_path, query)[0]["only_rendered"] for query in ("harbour", "ferry")] == [False, None]


def test_an_index_of_another_version_is_built_again(tmp_path):
    add(tmp_path, "a", "anchor")
    with closing(sqlite3.connect(tmp_path / "search.sqlite")) as db:
        db.executescript("CREATE TABLE pages (place, url); PRAGMA user_version = 1")
    assert names(tmp_path, "anchor") == ["a"]


def test_only_current_rows_of_real_pages_are_found_as_the_crawl_grows(tmp_path):
    for name in ("kept", "changed", "gone", "hidden"):
        add(tmp_path, name, "anchor")
    assert len(names(tmp_path, "anchor")) == 4
    add(tmp_path, "changed", "buoy")
    add(tmp_path, "gone", "anchor", status=404)
    add(tmp_path, "hidden", "anchor", noindex=True)
    add(tmp_path, "wall", "anchor", action="blocked")
    with (tmp_path / "pages.jsonl").open("a") as file:
        file.write('{"url": "half written')
    assert (names(tmp_path, "anchor"), names(tmp_path, "buoy")) == (["kept"], ["changed"])


def test_a_crawl_that_starts_afresh_gets_a_new_index(tmp_path):
    add(tmp_path, "old", "anchor")
    assert names(tmp_path, "anchor") == ["old"]
    (tmp_path / "pages.jsonl").write_text("")
    assert names(tmp_path, "anchor") == []
    add(tmp_path, "new", "anchor")
    assert names(tmp_path, "anchor") == ["new"]


def test_bad_input_gets_a_clear_error(tmp_path):
    assert "holds no pages.jsonl" in search(tmp_path, "a", code=1).stderr
    (tmp_path / "pages.jsonl").write_text("[1]\n")
    assert "byte 0 is not a crawl's row" in search(tmp_path, "a", code=1).stderr
    (tmp_path / "pages.jsonl").write_text("")
    assert "limit of 1,000" in search(tmp_path, "a " * 600, code=1).stderr
    (tmp_path / "search.sqlite").write_text("damaged" * 100)
    assert "delete it" in search(tmp_path, "a", code=1).stderr


def test_crawled_text_stays_text_in_the_terminal_and_on_the_page(tmp_path):
    add(tmp_path, "a", "anchor <img src=x> \x1b[2J", title="<script>\x07", url="javascript:alert(1)")
    for number in range(10):
        add(tmp_path, number, "anchor chain")
    assert not {"\x1b", "\x07"} & set(search(tmp_path, "img").stdout)
    with search_server(SearchIndex(tmp_path), 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with httpx.Client(base_url=f"http://127.0.0.1:{server.server_port}") as http:
            page = http.get("/", params={"q": 'img "><'}).text
            pages = [http.get("/", params={"q": "anchor", "page": number}).text for number in (1, 2)]
            refused = http.get("/", headers={"Host": "evil.example"})
        server.shutdown()
    assert "&lt;<mark>img</mark> src=x&gt;" in page
    assert not any(markup in page for markup in ("<script", "<img", 'href="javascript'))
    assert [(each.count("<article>"), "Next" in each) for each in pages] == [(10, True), (1, False)]
    assert "11 pages found. These are 1 to 10." in pages[0]
    assert "Pages found: 11. These are the first 10;" in search(tmp_path, "anchor").stderr
    assert refused.status_code == 403


def test_a_login_in_an_old_row_is_not_shown(tmp_path):
    add(tmp_path, "tides", "High water", url="https://ann:key@a.example/tides")
    assert [hit["url"] for hit in hits(tmp_path, "water")] == ["https://a.example/tides"]


@pytest.mark.parametrize(
    "word",
    [
        "<ruby>東<rt>とう</rt></ruby><ruby>京<rt>きょう</rt></ruby>",
        "<ruby><rb>東</rb><rp>(</rp><rt>とう</rt><rp>)</rp><rb>京</rb><rp>(</rp><rt>きょう</rt><rp>)</rp></ruby>",
        "東\n京",
    ],
    ids=["readings", "readings in brackets", "line break"],
)
def test_a_word_is_found_whatever_the_source_puts_inside_it(tmp_path, word):
    crawl_offline(tmp_path, {"/": page(f"<main><p>船は{word}の港に着きます。</p></main>")})
    assert names(tmp_path, "東京の港") == [""]
