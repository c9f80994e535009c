import csv
import re

import pytest
from click.testing import CliRunner
from support.models import small_bundle
from support.pages import ARTICLE, SHELL

from jsgate.cli.main import main
from jsgate.files.url_lists import read_urls

LOCAL = ("--allow-http", "--per-site", "0", "--delay", "0")


def sample(urls, output, *options):
    return CliRunner().invoke(main, ["sample", "-", "-o", str(output), *options], input="\n".join(urls))


def strata(path):
    return {row["url"]: row["stratum"] for row in csv.DictReader(path.read_text().splitlines())}


def test_live_pages_are_drawn_into_their_strata_and_the_rest_is_accounted_for(site, tmp_path):
    live = [site.add("/", ARTICLE), site.add("/app", SHELL), site.add("/story", ARTICLE)]
    dropped = [
        site.url("/gone"),
        site.add("/data", "%PDF-1.7"),
        "youtube.com/x",
        "?",
    ]
    result = sample(live + dropped + live, output := tmp_path / "new" / "sample.csv", "-n", "5", *LOCAL)
    assert strata(output) == dict(zip(live, ["home-other", "inner-suspect", "inner-other"], strict=True))
    counts = {"listed": 10, "valid": 9, "distinct": 6, "not a platform": 5, "probed": 5, "200 with HTML": 3}
    for step, count in (counts | {"drawn": 3, "status_404": 1, "not_html": 1}).items():
        assert re.search(rf"^{step} +{count}$", result.output, re.MULTILINE)
    assert "inner-suspect ran short: 1 of the 2 wanted" in result.stderr


def test_the_model_can_choose_the_suspects(site, tmp_path):
    wall = site.add("/moved", '<meta http-equiv="refresh" content="0; url=/app">')
    page = site.add("/app", SHELL)
    unsure = ("--suspects", "unsure", "--model", str(small_bundle(tmp_path / "model")))
    sample([wall, page], output := tmp_path / "sample.csv", "-n", "2", *unsure, *LOCAL)
    assert strata(output) == {page: "inner-suspect", wall: "inner-other"}


@pytest.mark.parametrize("name", ["sample.csv", "sample.tsv", "sample.txt", "sample.jsonl"])
def test_the_sample_is_a_url_list_and_no_probe_means_no_request(site, tmp_path, name):
    urls = [site.url("/a,b;c"), site.url("/d")]
    sample(urls, tmp_path / name, "--no-probe", *LOCAL)
    assert sorted(read_urls(tmp_path / name)) == urls
    assert site.requests == []


def test_an_earlier_sample_is_replaced_only_when_asked(site, tmp_path):
    (output := tmp_path / "sample.csv").write_text("earlier")
    assert "--overwrite" in sample([site.url()], output, "--no-probe", *LOCAL).output
    assert output.read_text() == "earlier"
    assert sample([site.url()], output, "--no-probe", "--overwrite", *LOCAL).exit_code == 0


def test_a_list_that_the_steps_empty_is_an_error_that_shows_where(site, tmp_path):
    result = sample([site.url()], tmp_path / "sample.csv")
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert re.search(r"^HTTPS +0$", result.output, re.MULTILINE)


@pytest.mark.parametrize("options", ["--suspects unsure --no-probe", "--platforms mine.txt --keep-platforms"])
def test_an_option_that_another_would_void_is_refused(options, tmp_path):
    assert "cannot go with" in sample([], tmp_path / "sample.csv", *options.split()).stderr


def test_the_built_in_platforms_can_be_printed_for_editing():
    assert "facebook.com" in CliRunner().invoke(main, ["sample", "--show-platforms"]).output.split()
