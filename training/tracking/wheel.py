"""Packs the installed jsgate as a wheel, which a registered model carries as its requirement."""

import base64
import hashlib
import os
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

_WHEEL = "Wheel-Version: 1.0\nGenerator: jsgate\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_wheel(folder: Path) -> Path:
    """Write the wheel from the installed files, with no need of a checkout, a build tool or a network."""
    installed, package = distribution("jsgate"), Path(str(files("jsgate")))
    name = f"jsgate-{installed.version}"
    contents = {
        Path(parent, file).relative_to(package.parent).as_posix(): Path(parent, file).read_bytes()
        # In a checkout, four of the subpackages are symbolic links.
        for parent, _, names in os.walk(package, followlinks=True)
        for file in names
        if Path(parent).name != "__pycache__"
    }
    metadata = {
        "METADATA": installed.read_text("METADATA") or installed.read_text("PKG-INFO"),
        "entry_points.txt": installed.read_text("entry_points.txt"),
        "WHEEL": _WHEEL,
    }
    contents |= {f"{name}.dist-info/{file}": text.encode() for file, text in metadata.items() if text}
    record = f"{name}.dist-info/RECORD"
    lines = [f"{path},sha256={_checksum(data)},{len(data)}\n" for path, data in contents.items()]
    contents[record] = "".join([*lines, f"{record},,\n"]).encode()

    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{name}-py3-none-any.whl"
    with ZipFile(wheel, "w", ZIP_DEFLATED) as archive:
        for path, data in contents.items():
            archive.writestr(path, data)
    return wheel


def _checksum(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
