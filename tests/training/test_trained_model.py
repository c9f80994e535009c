import json

import pytest
from support.models import fixed_site_rows, small_bundle, trained_model

from jsgate import Gate, ModelError
from jsgate.training.trained_model import TrainedModel


@pytest.fixture
def folder(tmp_path):
    return trained_model(fixed_site_rows(), "page").save(tmp_path)


def test_the_record_survives_saving_and_names_no_page(folder):
    model, rows = TrainedModel.load(folder), fixed_site_rows(22)
    assert [model.has_seen(row) for row in rows] == [True] * 20 + [False] * 2
    assert model.is_for_sites_of(rows)
    assert "example" not in (folder / "pages.json").read_text()


def test_the_record_of_another_model_is_ignored(folder):
    assert TrainedModel.load(small_bundle(folder)).pages is None


@pytest.mark.parametrize(("text", "message"), [("{", "damaged"), (json.dumps({"format": 2}), "upgrade")])
def test_an_unreadable_record_is_named_and_does_not_stop_the_gate(folder, text, message):
    (folder / "pages.json").write_text(text)
    with pytest.raises(ModelError, match=message):
        TrainedModel.load(folder)
    assert Gate(folder).model_version
