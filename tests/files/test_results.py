import csv
import io
import json
import unicodedata

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsgate import Decision, Failure, InputError
from jsgate.files.results import COLUMNS, csv_cell, result_row, writer_for

DECISION = Decision("render", 0.9, "empty_shell", frameworks=("react", "vite"), explanation=("a", "b"))
ROWS = [
    result_row(Failure("no answer", "timeout"), url="https://a.example/", truncated=False),
    result_row(DECISION, url="bücher.example", status=200, truncated=True),
]


def written(name, rows):
    stream = io.BytesIO()
    writer = writer_for(name)(stream)
    writer.write(rows)
    writer.finish()
    return stream.getvalue()


def csv_rows(rows):
    return list(csv.DictReader(io.StringIO(written("r.csv", rows).decode(), newline="")))


def test_every_field_of_a_decision_and_a_failure_has_a_column():
    assert {*DECISION.to_dict(), *Failure("", "").to_dict()} < set(COLUMNS)


def test_json_lines_and_parquet_hold_the_same_rows():
    assert [json.loads(line) for line in written("r.jsonl", ROWS).splitlines()] == ROWS
    assert pq.read_table(io.BytesIO(written("R.PARQUET", ROWS))).to_pylist() == ROWS


def test_parquet_is_written_in_groups_and_keeps_its_columns_when_empty():
    file = pq.ParquetFile(io.BytesIO(written("r.parquet", ROWS * 3000)))
    assert (file.metadata.num_rows, file.num_row_groups) == (6000, 2)
    assert pq.read_table(io.BytesIO(written("r.parquet", []))).column_names == list(COLUMNS)


def test_csv_spells_lists_booleans_and_gaps_plainly():
    failed, decided = csv_rows(ROWS)
    assert (failed["action"], failed["error"], failed["truncated"]) == ("", "no answer", "false")
    assert (decided["url"], decided["needs_js"], decided["probability"]) == ("bücher.example", "true", "0.9")
    assert decided["frameworks"] == "react | vite"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_csv_cells_cannot_be_formulas(text):
    [row] = csv_rows([result_row(Decision("static", 0.1, "r", detail=text, explanation=(text,)), url=text)])
    assert (
        row["url"]
        == row["detail"]
        == row["explanation"]
        == "'" + text.replace("\t", "\\t").replace("\r", "\\r")
    )


@given(st.text(st.characters(exclude_categories=("Cc", "Zl", "Zp"))))
def test_any_text_stays_in_its_own_cell(text):
    row = result_row(DECISION, url=text)
    [in_csv] = csv_rows([row])
    assert in_csv["url"] in (row["url"], "'" + row["url"])
    assert in_csv["action"] == "render"
    assert json.loads(written("r.jsonl", [row])) == row
    assert pq.read_table(io.BytesIO(written("r.parquet", [row]))).to_pylist() == [row]


def test_an_unknown_format_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match=r"\.jsonl, \.csv, \.parquet"):
        writer_for("result.xlsx")


@given(st.text(st.characters(max_codepoint=0xA0)))
def test_a_csv_field_holds_no_control_character(text):
    assert not any(unicodedata.category(char) == "Cc" for char in csv_cell(text))


def test_a_control_character_is_spelt_out_in_csv():
    assert csv_cell(["a\x1b[2J\0", "\r=1"]) == "a\\x1b[2J\\x00 | \\r=1"
