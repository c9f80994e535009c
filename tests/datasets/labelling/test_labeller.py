from support.pages import SHELL

from jsgate.datasets.labelling.captures import read_captures
from jsgate.datasets.labelling.labeller import label_captures

CHALLENGE = (
    "<title>Just a moment...</title><h1>Checking your browser before you go on to the harbour</h1>"
    '<form id="challenge-form"></form><script>window._cf_chl_opt = {}</script>'
)


def test_a_shell_that_renders_into_a_wall_has_no_label(tmp_path):
    (tmp_path / "a.static.html").write_text(SHELL)
    (tmp_path / "a.rendered.html").write_text(CHALLENGE)
    (row,) = label_captures(read_captures([tmp_path]))
    assert (row.label, row.unusable) == (None, "wall")
