from pathlib import Path

from jsgate.datasets.labelling.reviews import answers_of, find_reviews


def test_reviews_of_version_1_open():
    folder = Path(__file__).resolve().with_name("reviews-1")
    assert answers_of(find_reviews([folder])) == {
        "https://harbour.example/app": "render",
        "https://harbour.example/tides": "unsure",
        (folder / "walks.static.html").as_uri(): "static",
    }
