import json
import pickle
import shutil

import pytest
from support.models import register_champion, small_bundle
from support.pages import SHELL

from jsgate import Gate, ModelError
from jsgate.features.extract import EXTRACTOR_VERSION
from jsgate.model.bundle import Bundle
from jsgate.model.registry import CHAMPION_URI, revision


@pytest.fixture
def folder(tmp_path):
    return small_bundle(tmp_path / "model")


def edit_settings(folder, **changes):
    settings = json.loads((folder / "bundle.json").read_text())
    (folder / "bundle.json").write_text(json.dumps(settings | changes))


def test_a_bundle_is_text_and_survives_a_copy_with_other_line_ends(folder, tmp_path):
    assert sorted(path.name for path in folder.iterdir()) == ["bundle.json", "model.txt"]
    copy = shutil.copytree(folder, tmp_path / "copy")
    for path in copy.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert Gate(copy).decide(SHELL) == Gate(str(folder)).decide(SHELL)
    assert Gate(folder).model_version != Gate().model_version


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "no model at"),
        (lambda folder: (folder / "model.txt").write_text("tree\nversion=v4\n"), "checksum"),
        (lambda folder: (folder / "bundle.json").write_text("[]"), "damaged"),
        (lambda folder: edit_settings(folder, calibration={"slope": 1}), "damaged"),
        (lambda folder: edit_settings(folder, format=3), "upgrade jsgate"),
    ],
)
def test_a_broken_bundle_is_refused_with_the_cause(folder, damage, message):
    damage(folder)
    with pytest.raises(ModelError, match=message):
        Gate(folder)


def test_a_model_that_reads_an_unknown_signal_asks_for_an_upgrade(folder):
    bundle = Bundle.load(folder)
    with pytest.raises(ModelError, match="later_signal"):
        Bundle(bundle.trees.replace("core_words", "later_signal"), bundle.calibration, (), "")


def test_a_bundle_keeps_its_extractor_and_the_spread_of_its_training_scores(folder, caplog):
    bundle = pickle.loads(pickle.dumps(Bundle.load(folder)))
    assert bundle.extractor == EXTRACTOR_VERSION
    assert list(bundle.score_quantiles) == sorted(bundle.score_quantiles)
    assert bundle.score_quantiles[25] < 0.5 < bundle.score_quantiles[75]
    assert not caplog.records
    edit_settings(folder, extractor=EXTRACTOR_VERSION + 1)
    assert Gate(folder).decide(SHELL).needs_js
    assert f"extractor version {EXTRACTOR_VERSION + 1}" in caplog.text


@pytest.mark.slow
def test_the_champion_is_found_in_mlflow_and_its_revision_follows_the_alias(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelError, match="MLFLOW_TRACKING_URI is not set"):
        Gate(CHAMPION_URI)
    revisions = []
    for seed in (0, 1):
        register_champion(folder := small_bundle(tmp_path / f"model{seed}", seed))
        assert Gate(CHAMPION_URI).model_version == Gate(folder).model_version
        revisions.append(revision(CHAMPION_URI))
    assert revisions[0] != revisions[1]
    assert Gate("models:/jsgate/latest").model_version == Gate(folder).model_version
    with pytest.raises(ModelError, match="cannot load"):
        Gate("models:/jsgate@nobody")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mlruns", "model0", "model1"]
