import json
from contextlib import ExitStack

from click.testing import CliRunner
from support.loopback import LoopbackSite

from jsgate.cli.main import main
from jsgate.datasets.labelling.tables import read_table
from jsgate.model.registry import load_bundle

LABELS = {
    "react-client": "render",
    "vue-client": "render",
    "react-hydrated": "static",
    "vue-hydrated": "static",
}


def jsgate(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_list_of_urls_becomes_a_model_that_decides_an_unseen_site(serve_apps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as servers:
        unseen, *sites = (
            serve_apps(servers.enter_context(LoopbackSite(f"127.0.0.{n}"))) for n in range(1, 8)
        )
        labels = {site[name]: label for site in sites for name, label in LABELS.items()}
        dead = [f"{site['crash']}/gone" for site in sites]
        (tmp_path / "urls.txt").write_text("\n".join([*labels, *dead, *labels]))

        jsgate("sample", "urls.txt", "-o", "sample.csv", "--allow-http", "--per-site", "0", "--delay", "0")
        jsgate("collect", "sample.csv", "-o", "captures", "--workers", "2", "--delay", "0")
        jsgate("label", "captures", "-o", "pages.parquet", "--workers", "1")
        jsgate("train", "pages.parquet", "-o", "model")
        output = jsgate("check", "--model", "model", "--json", *(unseen[name] for name in LABELS))

    assert {row.url: row.label for row in read_table("pages.parquet")} == labels
    decisions = [json.loads(line) for line in output.splitlines()]
    assert {d["url"]: d["action"] for d in decisions} == {
        unseen[name]: label for name, label in LABELS.items()
    }
    assert {d["model_version"] for d in decisions} == {load_bundle("model").version}
    assert load_bundle("model").version != load_bundle(None).version
