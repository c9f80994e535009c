import contextlib
import gzip
import io
import subprocess
import sys

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsgate import InputError
from jsgate.files.payloads import zstd
from jsgate.files.url_lists import read_urls

A, B = "https://a.example/x,1?q=a;b", "bücher.example"
SITEMAP = f"""
<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
  <url><image:image><image:loc>https://a.example/i.png</image:loc></image:image><loc> {A} </loc></url>
  <!-- a comment --><url><loc><![CDATA[{B}]]></loc></url>
</urlset>"""
LISTS = {
    "plain": f"{A}\n{B}",
    "comments": f"# saved, today\n\n  {A}  # the first\n#https://off.example/\n{B}\n\n",
    "title": f"My URLs\n{A}\n{B}\n",
    "one column": f'Crawl list\nURL\n{A}\n"{B}"\n',
    "named column": f'Export,,\n,,\nreferrer,Url,note\nhttp://r.example,"{A}","two\nlines"\nhttp://r.example,{B},\n',
    "found column": f'Rang;Seite;Preis\n1;"{A}";1.50\n2;{B};12.5\n',
    "found first column": f'Address,Visits\n"{A}",10\n{B},12\n',
    "no header": f'1,"{A}"\n2,{B}\n',
    "hash values": f'rank,url\n#1,"{A}"\n# 2,off.example\n#N/A,{B}\n',
    "tabs": f"{A}\tfirst\n{B}\tsecond\n",
    "bars": f"id|link\n1|{A}\n2|{B}\n",
    "json lines": f'{{"id": 1, "URL": "{A}"}}\n\n{{"url": "{B}"}}\n',
    "json lines, found": f'{{"id": 1, "page": "{A}"}}\n{{"page": "{B}"}}\n',
    "json lines, typed": f'// an export\n{{"url": "{A}"}},\n{{"url": "{B}"}},\n',
    "sitemap": SITEMAP,
}


def read(content, column=None, name="list.txt"):
    location = f"memory://lists/{name}"
    with fsspec.open(location, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return list(read_urls(location, column))


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("form", LISTS)
def test_each_form_gives_the_urls_as_written_however_it_was_saved(form):
    text = LISTS[form]
    windows = text.replace("\n", "\r\n")
    for content in text, windows.encode("utf-8-sig"), windows.encode("utf-16"), gzip.compress(text.encode()):
        assert read(content) == [A, B]


def test_parquet_gives_its_url_column():
    assert read(parquet(rank=[1, 2, 3], page=[A, B, None])) == [A, B, ""]


@pytest.mark.parametrize(
    "content", [gzip.compress(f"{A}\n{B}".encode()), parquet(url=[A, B])], ids=["gz", "pq"]
)
def test_standard_input_is_read_like_a_file(content):
    script = "from jsgate.files.url_lists import read_urls; print(ascii(list(read_urls('-'))))"
    done = subprocess.run([sys.executable, "-c", script], input=content, capture_output=True, check=True)
    assert done.stdout.decode().strip() == ascii([A, B])


def test_commas_in_urls_split_a_headerless_list_only_when_it_is_named_csv():
    text = "https://a.example/@1,2\nhttps://a.example/@3,4\n"
    assert read(text) == text.split()
    first_cells = ["https://a.example/@1", "https://a.example/@3"]
    assert read(text, name="list.csv") == first_cells
    assert read(gzip.compress(text.encode()), name="list.csv.gz") == first_cells
    assert read(zstd.compress(text.encode()), name="LIST.CSV.ZST") == first_cells


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f'http://[bad\nnot a url\n"open quote\n{B}\n', ["http://[bad", "not a url", "open quote", B]),
        (f"{A}\nurl\n{B}\n", [A, "url", B]),
        (f"id,url\n1,\nlost\n3,{B}\n", ["", "lost", B]),
        (f'{{"url": "{B}"}}\n{{"url": 5}}\n{{cut\n', [B, '{"url": 5}', "{cut"]),
        (b"a.example\nb.example/\xe9\n", ["a.example", "b.example/\ufffd"]),
    ],
)
def test_a_bad_line_reaches_the_caller(content, expected):
    assert read(content) == expected


@pytest.mark.parametrize("content", ["", "\n# nothing\n", "url\n", parquet(url=pa.array([], pa.string()))])
def test_an_empty_list_gives_nothing(content):
    assert read(content) == []


def test_urls_are_found_below_a_long_comment():
    assert read("# licence\n" * 500 + f"Seite;Rang\n{B};1\n") == [B]


def test_two_url_columns_need_a_choice_by_name_or_number():
    text = "From,Leads to\na.example,b.example\n"
    with pytest.raises(InputError, match=r"several columns hold URLs \(From, Leads to\)"):
        read(text)
    assert read(text, "leads to") == read(text, "2") == ["b.example"]


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("id,url\n1,a.example\n", "page", "no column 'page' among id, url"),
        ("id,url\n1,a.example\n", "3", "no column '3'"),
        ("apples\npears\n", None, "no URL in the first"),
        ('[\n"a.example"]', None, "JSON array"),
        ("<sitemapindex><sitemap/></sitemapindex>", None, "sitemap index"),
        ("<html></html>", None, "not a sitemap"),
        (SITEMAP[:-20], None, "not valid XML"),
        (b"PK\x03\x04", None, "workbook"),
        (b"PAR1 and no more", None, "Parquet data is cut"),
        (gzip.compress(b"a.example\n" * 99, mtime=0)[:-9], None, "gzip data is cut"),
    ],
)
def test_a_list_that_cannot_be_read_is_refused_with_the_cause(content, column, message):
    with pytest.raises(InputError, match=f"list.txt: .*{message}"):
        read(content, column)


def test_a_sitemap_cannot_include_a_local_file(tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    assert read(f"{doctype}<urlset><url><loc>&x;</loc></url></urlset>") == [""]


def test_a_missing_list_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot open .*absent"):
        list(read_urls(tmp_path / "absent"))


@given(st.lists(st.sampled_from([b"url", b"a.example", *(bytes([c]) for c in b',;\t"\n\r{}<#\0\xff')])))
def test_any_content_gives_text_or_a_clear_error(pieces):
    with contextlib.suppress(InputError):
        assert all(isinstance(url, str) for url in read(b"".join(pieces)))
