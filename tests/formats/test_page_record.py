import shutil
from pathlib import Path

from support.models import fixed_site_rows

from jsgate.training.trained_model import TrainedModel

HERE = Path(__file__).parent


def test_a_page_record_of_format_1_knows_its_pages_dates_and_sites(tmp_path):
    for sample in ("model-bundle-1", "page-record-1"):
        shutil.copytree(HERE / sample, tmp_path, dirs_exist_ok=True)
    model, rows = TrainedModel.load(tmp_path), fixed_site_rows(12)
    assert [model.has_seen(row) for row in rows] == [True] * 10 + [False] * 2
    assert not any(map(model.has_seen, fixed_site_rows(10, day=2)))
    assert model.is_for_sites_of(rows)
