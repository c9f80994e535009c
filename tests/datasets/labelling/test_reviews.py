import pytest

from jsgate.datasets.labelling.reviews import read_reviews, save_review
from jsgate.errors import InputError


def test_the_last_answer_stands_and_a_withdrawn_one_is_gone(tmp_path):
    for url, answer in [("a", "render"), ("b", "static"), ("c", "unsure"), ("a", "static"), ("b", None)]:
        save_review(tmp_path, url, answer)
    assert list(read_reviews(tmp_path).items()) == [("c", "unsure"), ("a", "static")]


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
        ('{"version": 1, "ur', "line 1 is not a review"),
    ],
)
def test_a_later_or_damaged_line_is_refused(line, message, tmp_path):
    (tmp_path / "reviews.jsonl").write_text(line)
    with pytest.raises(InputError, match=message):
        read_reviews(tmp_path)
