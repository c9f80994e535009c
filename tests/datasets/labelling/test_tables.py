import struct
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from jsgate.datasets.labelling.tables import LabelledPage, read_table, write_table
from jsgate.errors import InputError

ROWS = [
    LabelledPage(
        "https://a.example/", "a", "render", text_gain=0.1, new_links=3, features={"old": 1 / 3, "new": 0.0}
    ),
    LabelledPage("https://b.example/", "b", "static", synthetic=True, features={"old": 2.0}),
    LabelledPage("https://c.example/", "c", None, "failed fetch"),
]


@pytest.mark.parametrize("rows", [ROWS, ROWS[2:], []])
def test_rows_come_back_as_written_whatever_features_they_have(rows, tmp_path):
    write_table(rows, tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet") == rows


def test_a_table_filtered_with_pandas_still_opens(tmp_path):
    write_table(ROWS, tmp_path / "t.parquet")
    frame = pq.read_table(tmp_path / "t.parquet").to_pandas()
    frame[frame.group != "b"].assign(note="mine").to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet") == [ROWS[0], ROWS[2]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pa.table({"url": ["a"]}, metadata={"jsgate.table": "3"}), "version 3; upgrade"),
        (pa.table({"url": ["a"], "action": ["static"]}), "no group, label column"),
    ],
)
def test_a_later_or_foreign_table_is_refused(table, message, tmp_path):
    pq.write_table(table, tmp_path / "t.parquet")
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.parquet")


def test_a_file_that_is_not_parquet_is_refused(tmp_path):
    (tmp_path / "t.parquet").write_text("url,label\n")
    with pytest.raises(InputError, match="as a Parquet table"):
        read_table(tmp_path / "t.parquet")


def edited(tmp_path, **columns):
    write_table(ROWS, tmp_path / "t.parquet")
    pq.read_table(tmp_path / "t.parquet").to_pandas().assign(**columns).to_parquet(tmp_path / "t.parquet")
    return read_table(tmp_path / "t.parquet")


def test_numbered_groups_and_the_gaps_that_a_join_leaves_are_read(tmp_path):
    rows = edited(
        tmp_path, group=[0, 1, 2], synthetic=[None, True, None], stack=None, label=["render", "static", ""]
    )
    assert rows == [replace(row, group=str(number)) for number, row in enumerate(ROWS)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"group": ["a", None, "c"]}, "row 2 needs both a url and a group"),
        ({"label": ["render", "Static", None]}, "row 2: the label 'Static' is none of"),
        ({"label": "static"}, "row 3 has a label but no features"),
        ({"features": "{}"}, "the features column is not as"),
        ({"features": [{"old": "many"}] * 3}, "the features column is not as"),
        ({"synthetic": "perhaps"}, "the synthetic column is not as"),
    ],
)
def test_an_edit_that_training_could_not_use_is_refused(columns, message, tmp_path):
    with pytest.raises(InputError, match=message):
        edited(tmp_path, **columns)


def test_a_flipped_bit_in_a_signal_is_noticed(tmp_path):
    write_table(ROWS, path := tmp_path / "t.parquet")
    third = struct.pack("<d", 1 / 3)
    path.write_bytes(path.read_bytes().replace(third, bytes([third[0] ^ 1]) + third[1:]))
    with pytest.raises(InputError, match="checksum"):
        read_table(path)


def test_a_table_filtered_down_to_nothing_is_empty_and_not_damaged(tmp_path):
    write_table(ROWS, path := tmp_path / "t.parquet")
    pq.read_table(path).to_pandas()[:0].to_parquet(path)
    assert read_table(path) == []


def test_a_table_that_cannot_be_put_in_place_leaves_no_file(tmp_path):
    (tmp_path / "t.parquet").mkdir()
    with pytest.raises(OSError):
        write_table(ROWS, tmp_path / "t.parquet")
    assert [path.name for path in tmp_path.iterdir()] == ["t.parquet"]


def test_each_row_keeps_its_extractor_through_pandas_and_one_without_is_of_the_first(tmp_path):
    assert [row.extractor for row in edited(tmp_path, extractor=[7, None, 2])] == [7, 1, 2]
