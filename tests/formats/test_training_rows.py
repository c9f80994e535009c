from pathlib import Path

import pytest

from jsgate import InputError
from jsgate.files.training_rows import RowReader


def test_rows_of_version_1_open():
    reader = RowReader(Path(__file__).with_name("training-rows-1"))
    app, audit = reader
    assert (app.site, app.label, app.engine, app.chance) == ("harbour.example", "render", "light", 1)
    assert (audit.label, audit.engine, audit.chance, audit.second_look) == ("static", "chromium", 0.5, False)
    assert (app.signals["bundles"], audit.signals["has_h1"], len(app.page)) == (1, 1, 16)
    assert app.static_words == 0 < 100 < audit.static_words
    assert not reader.damaged


def test_rows_of_a_later_version_ask_for_an_upgrade(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"format": 2}\n')
    with pytest.raises(InputError, match="upgrade jsgate"):
        list(RowReader(tmp_path))
