import os
import shutil
import subprocess
import sys
from importlib.metadata import version

from support.models import small_bundle
from support.pages import SHELL
from support.service import RunningService

from jsgate import Gate


def test_one_command_builds_a_bento_that_serves_its_own_code_and_model(tmp_path):
    model = small_bundle(tmp_path / "model")
    expected = Gate(model).decide(SHELL).to_dict()
    home = {"BENTOML_HOME": str(tmp_path / "home")}
    command = [sys.executable, "-m", "jsgate", "bento", "--model", model]
    tag = subprocess.check_output(command, env=os.environ | home, cwd=tmp_path, text=True).strip()
    shutil.rmtree(model)

    bento = tmp_path / "home" / "bentos" / tag.replace(":", "/")
    requirements = (bento / "env/python/requirements.txt").read_text().split()
    assert f"lightgbm=={version('lightgbm')}" in requirements
    assert "libgomp1" in (bento / "env/docker/Dockerfile").read_text()

    env = home | {"JSGATE_TOKEN": "sesame", "PYTHONVERBOSE": "1"}
    with RunningService(tag, program=("bentoml", "serve"), env=env) as service:
        reply = service.http.post("/v1/predict", content=SHELL, headers={"Authorization": "Bearer sesame"})
        assert reply.json() == {"url": None, **expected, "error": None}
        assert service.http.post("/v1/predict", content=SHELL).status_code == 401
        assert {c.laddr.ip for c in service.process.net_connections()} == {"127.0.0.1"}
        assert f"{bento}/src/jsgate/features/" in service.log()
