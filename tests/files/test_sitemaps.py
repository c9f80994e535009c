import gzip

import pytest

from jsgate import InputError
from jsgate.files.sitemaps import parse_sitemap, parse_xml

A, B = "https://a.test/?a=1&copy=2", "https://a.test/é"
URLSET = f"<urlset><url><loc>{A}</loc></url><url><loc>{B}</loc></url></urlset>"
FORMS = {
    "bare ampersands": URLSET,
    "escaped": URLSET.replace("&", "&amp;"),
    "CDATA": URLSET.replace(A, f"<![CDATA[{A}]]>"),
    "HTML entities and controls": URLSET.replace("é", "&eacute;&nbsp;\x0b"),
    "a warning first": f"Notice: <b>undefined</b>\n<?xml version='1.0'?>{URLSET}",
    "a byte-order mark": f"\ufeff\n{URLSET}",
    "text": f"{A}\r\nnotes.txt\r\n{B}",
    "RSS": f"<rss><channel><link>x</link><item><link>{A}</link></item><item><link>{B}</link></item></channel></rss>",
    "Atom": f"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="edit" href="x"/><link href="{A}"/>
        </entry><entry><link rel="alternate" href="{B}"/></entry></feed>""",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_sitemap_is_read_as_sites_write_it(form):
    assert list(parse_sitemap(FORMS[form].encode())) == [(A, False), (B, False)]


@pytest.mark.parametrize("form", ["bare ampersands", "escaped", "CDATA"])
def test_it_does_not_matter_where_a_chunk_ends(form):
    text = FORMS[form]
    for at in range(1, len(text)):
        assert [entry.url for entry in parse_xml([text[:at], text[at:]])] == [A, B]


def test_a_gzipped_index_names_sitemaps():
    index = f"<sitemapindex><sitemap><loc>{B}</loc></sitemap></sitemapindex>"
    assert list(parse_sitemap(gzip.compress(index.encode()))) == [(B, True)]


def test_a_cut_sitemap_gives_its_whole_entries_and_then_an_error():
    entries = parse_sitemap(URLSET[:-25].encode())
    assert next(entries).url == A
    with pytest.raises(InputError, match="not valid XML"):
        next(entries)
