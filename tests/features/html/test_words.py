import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsgate.features.html.words import split_words, weigh_words


def count_words(text):
    return weigh_words(split_words(text))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("The tide, at dawn!", 4),
        ("Прилив на рассвете", 3),
        ("नमस्ते दुनिया", 2),
        ("아침 밀물", 2),
        ("朝の満潮", 2),
        ("น้ำขึ้น", 3.5),
        ("用React写", 2),
        ("2024-05-01 12:30 $4.50", 0),
        ("Hello {{ user.first_name }}", 1),
        ("K Q Z P", 0),
    ],
)
def test_words_are_counted_in_any_script(text, count):
    assert count_words(text) == count


def test_letter_case_does_not_tell_words_apart():
    assert split_words("HIGH Tide") == ("high", "tide")


@given(st.text(st.characters(exclude_characters="{}")), st.text(st.characters(exclude_characters="{}")))
def test_counts_add_up_across_a_space(left, right):
    assert count_words(f"{left} {right}") == count_words(left) + count_words(right)
