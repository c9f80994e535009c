"""Builds a Bento from the installed package, so it needs no checkout and no network."""

import shutil
import tempfile
from importlib.metadata import distribution, version
from importlib.resources import files
from pathlib import Path

import uv  # noqa: F401 - This fails early without uv, which BentoML would otherwise install with pip.
from packaging.requirements import Requirement

from jsgate.model.registry import load_bundle
from jsgate.telemetry import disable_telemetry

_ENTRY_MODULE = """\
import os
from pathlib import Path

os.environ.setdefault("JSGATE_MODEL", str(Path(__file__).with_name("model")))

from jsgate.serving.service.definition import GateService
"""


def _copy_package(context: Path) -> None:
    """Copy the package as real files, since BentoML would drop a checkout's symbolic links."""
    unused = shutil.ignore_patterns("__pycache__", "cli", "training", "reference")
    shutil.copytree(str(files("jsgate")), context / "jsgate", ignore=unused)


def _pinned_requirements() -> list[str]:
    needs = map(Requirement, distribution("jsgate").requires or ())
    serving = [need for need in needs if not need.marker or need.marker.evaluate({"extra": "serve"})]
    return [f"{need.name}=={version(need.name)}" for need in serving]


def build_bento(model: str | None) -> str:
    """Save a Bento that holds `model` in BentoML's store, and return its tag."""
    bundle = load_bundle(model)
    disable_telemetry()
    import bentoml

    with tempfile.TemporaryDirectory(prefix="jsgate-bento-") as folder:
        context = Path(folder)
        _copy_package(context)
        bundle.save(context / "model")
        (context / "service.py").write_text(_ENTRY_MODULE)
        bento = bentoml.build(
            "service:GateService",
            # BentoML first tries a tag as `module:attribute`, so "jsgate" would load the installed copy.
            name="jsgate-service",
            build_ctx=folder,
            labels={"model_version": bundle.version},
            python={"packages": _pinned_requirements(), "lock_packages": False},
            docker={"system_packages": ["libgomp1"]},
        )
    return str(bento.tag)
