from pathlib import Path

from jsgate.datasets.labelling.reviews import answers_of, find_reviews, review_history


def test_reviews_of_version_1_open():
    folder = Path(__file__).resolve().with_name("reviews-1")
    assert answers_of(find_reviews([folder])) == {
        "https://harbour.example/app": "render",
        "https://harbour.example/tides": "unsure",
        (folder / "walks.static.html").as_uri(): "static",
    }
    history = [(review.answer, review.is_undo) for _, review in review_history(folder)]
    assert history == [(answer, False) for answer in ("render", "render", None, "unsure", "static")]
