import json

import pytest

from jsgate.datasets.labelling.reviews import answers_of, find_reviews, save_review
from jsgate.errors import InputError


def read_reviews(folder, warn=None):
    return answers_of(find_reviews([folder], warn))


def write(folder, *reviews):
    folder.mkdir(exist_ok=True)
    lines = (
        dict(zip(("version", "url", "answer", "time"), (1, *review), strict=False)) for review in reviews
    )
    (folder / "reviews.jsonl").write_text("\n".join(map(json.dumps, lines)))


@pytest.mark.parametrize(("older", "newer"), [("", "sub"), ("sub", ""), ("a", "z"), ("z", "a")])
def test_between_files_the_newest_answer_or_withdrawal_stands(older, newer, tmp_path):
    early, late = "2026-01-05T12:00:00+02:00", "2026-01-05T11:00:00+00:00"
    write(tmp_path / older, ("a", "render", early), ("b", "render", early), ("c", "render"), ("d", "unsure"))
    write(tmp_path / newer, ("a", "static", late), ("b", None, late), ("c", "static", "2026-01-05"))
    warnings = []
    assert read_reviews(tmp_path, warnings.append) == {"a": "static", "c": "static", "d": "unsure"}
    assert "disagree on 3 pages" in warnings[0]
    assert f"{tmp_path / newer / 'reviews.jsonl'} overrides" in warnings[0]


def test_an_answer_replaces_one_from_a_clock_that_is_ahead(tmp_path):
    write(tmp_path / "sub", ("a", "render", "2999-01-01T00:00:00+00:00"))
    save_review(tmp_path, "a", "static", replaces=find_reviews([tmp_path])["a"])
    assert read_reviews(tmp_path) == {"a": "static"}


def test_the_last_answer_stands_and_a_withdrawn_one_is_gone(tmp_path):
    for url, answer in [("a", "render"), ("b", "static"), ("c", "unsure"), ("a", "static"), ("b", None)]:
        save_review(tmp_path, url, answer)
    assert read_reviews(tmp_path) == {"a": "static", "c": "unsure"}


def test_a_file_saved_by_an_editor_can_be_read_and_added_to(tmp_path):
    line = '{"version": 1, "url": "a", "answer": "render"}'
    (tmp_path / "reviews.jsonl").write_bytes(f"\ufeff{line}\r\n\r\n{line}".encode())
    save_review(tmp_path, "b", "static")
    assert read_reviews(tmp_path) == {"a": "render", "b": "static"}


def test_answers_about_plain_files_move_with_their_folder(tmp_path):
    (tmp_path / "old").mkdir()
    save_review(tmp_path / "old", (tmp_path / "old/a.html").as_uri(), "render")
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert read_reviews(moved) == {(moved / "a.html").as_uri(): "render"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"version": 2}', "version 2; upgrade"),
        ('{"version": 1, "url": "a", "answer": "maybe"}', "line 1 is not a review"),
        ("{\0}\0", "save it as UTF-8"),
        ('{"version": 1, "ur', "line 1 is not a review"),
    ],
)
def test_a_later_or_damaged_line_is_refused(line, message, tmp_path):
    (tmp_path / "reviews.jsonl").write_text(line)
    with pytest.raises(InputError, match=message):
        read_reviews(tmp_path)
