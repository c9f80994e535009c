"""Checks a command's output before the work starts, so that a wrong path costs no work."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from jsgate.errors import InputError

overwrite_option = click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")


def check_writable(output: Path) -> None:
    """Refuse an output that cannot be written. Missing folders will be made, so this checks the nearest that exists."""
    nearest = next(path for path in (output, *output.parents) if path.exists())
    if nearest != output and not nearest.is_dir():
        raise InputError(f"cannot write {output}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write {output}: {nearest} is read-only")


def check_output(output: Path, inputs: Iterable[str | Path], *, overwrite: bool) -> None:
    if output.resolve() in {Path(path).resolve() for path in inputs}:
        raise InputError(f"{output} is one of the inputs; write to another file")
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists; pass --overwrite to replace it")
    check_writable(output)
