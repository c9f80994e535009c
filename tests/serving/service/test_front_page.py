import json
import os
import subprocess

import pytest
from selectolax.lexbor import LexborHTMLParser
from support.service import RunningService

from jsgate.codes import REASONS

pytestmark = pytest.mark.server


@pytest.mark.parametrize(
    ("flags", "action"),
    [(("--token", "sesame", "--threshold", 1, "--learn"), "static"), (("--budget", 0.1), "render")],
)
def test_the_sample_command_gives_the_answer_that_the_page_shows_and_explains(flags, action, tmp_path):
    with RunningService(*flags) as service:
        html = service.http.get("/").text
        page = LexborHTMLParser(html)
        (tmp_path / "page.html").write_text(page.css_first("pre").text())
        command, shown = page.css_first("#command").text(), json.loads(page.css_first("#answer").text())
        env = {"PATH": os.environ["PATH"], "JSGATE_TOKEN": "sesame"}
        for _ in range(3):
            assert json.loads(subprocess.check_output(command, shell=True, cwd=tmp_path, env=env)) == shown
    assert shown["action"] == action
    assert f"{shown['reason']} means: {REASONS[action][shown['reason']]}." in page.text()
    assert "sesame" not in html
