from jsgate.features.extract import survey_page
from jsgate.features.html.words import UNSPACED
from jsgate.features.signals.text import estimate_words


def test_the_letters_at_both_ends_of_each_unspaced_script_are_half_a_word():
    assert {estimate_words(f"tide’s {letter}") for letter in UNSPACED.replace("-", "")} == {1.5}


def test_long_first_and_last_sentences_are_sampled_in_page_order():
    for more in range(20):
        first, last = "a " * (400 + more) + "end", "breakwater " * 90 + "end"
        text = survey_page(f"<p>{first}</p><p>{'tide table ' * 300}</p><p>{last}</p>").text
        assert text.inner_words == text.main_words - estimate_words(f"{first} {last}")
