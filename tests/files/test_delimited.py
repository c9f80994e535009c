import pytest

from jsgate import InputError
from jsgate.files.delimited import read_records

RECORDS = [{"url": "https://a.example/x,y", "site_group": "Café"}, {"url": "b.example", "site_group": ""}]


def records(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode(encoding))
    return list(read_records(path, "url"))


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, separator, encoding, line_end):
    lines = [
        "URL~",
        "",
        " Url ~Site Group",
        '"https://a.example/x,y"~ Café',
        "~",
        "# note",
        "b.example",
        "```",
    ]
    text = line_end.join(lines).replace("~", separator)
    assert records(tmp_path, text, encoding) == list(zip([4, 7], RECORDS, strict=True))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("address,group\na,b\n", "no header with a column named 'url'"),
        ("url,URL\na,b\n", "two columns named 'url'"),
        ('url,group\na,"open\nb,c\n', "line 2 is not valid CSV"),
        ("url,group\na,b,c\n", "line 2 has more cells"),
        ("url,group\na,Café\n", "save it as UTF-8"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        records(tmp_path, text, "cp1252")
