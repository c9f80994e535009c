from support.pages import PROSE

from jsgate.datasets.labelling.captures import read_captures
from jsgate.datasets.review.comparison import describe_capture


def test_gained_figures_are_listed_and_marked(tmp_path):
    (tmp_path / "a.static.html").write_text(f"<main>{PROSE}</main>")
    (tmp_path / "a.rendered.html").write_text(f"<main>{PROSE}<p>Hemp rope, $12.50<p>9.75</main>")
    described = describe_capture(next(read_captures([tmp_path])))
    for text in (described["gain"]["main"], described["rendered"]["text"]):
        assert [part for part, kind in text["pieces"] if kind == "gained"] == ["Hemp rope, $12.50", "9.75"]
    assert described["gain"]["main_words"] == 4
