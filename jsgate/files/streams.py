"""Opens an input wherever it is: a path, an fsspec URL or standard input, gzipped or not."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem
from w3lib.encoding import read_bom

from jsgate.errors import InputError

Location = str | PathLike[str]
Stream = io.BufferedReader | gzip.GzipFile


@contextmanager
def open_bytes(location: Location) -> Iterator[Stream]:
    """The decompressed bytes. What goes wrong with them in the block is reported under their name."""
    name = fspath(location)
    with _open(name) as file:
        stream: Stream = io.BufferedReader(file)
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = gzip.GzipFile(fileobj=stream)
        try:
            yield stream
        except UnicodeDecodeError as error:
            raise InputError(f"{name}: not {error.encoding.upper()} text; save it as UTF-8") from error
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{name}: the gzip data is cut or damaged ({error})") from error
        except InputError as error:
            raise InputError(f"{name}: {error}") from error


def as_text(stream: Stream, errors: str = "strict") -> io.TextIOWrapper:
    """UTF-8, or the encoding that a byte-order mark names."""
    encoding, mark = read_bom(stream.peek(4))
    stream.read(len(mark or b""))
    return io.TextIOWrapper(stream, encoding or "utf-8", errors)


def open_filesystem(location: str) -> tuple[AbstractFileSystem, str]:
    try:
        filesystem, path = url_to_fs(location)
    except (ImportError, ValueError) as error:
        raise InputError(f"cannot open {location}: {error}") from error
    return filesystem, path


def _open(name: str) -> Any:
    if name == "-":
        return sys.stdin.buffer
    filesystem, path = open_filesystem(name)
    try:
        # fsspec's local files must be seekable, which a pipe such as the shell's <(command) is not.
        return (
            Path(path).open("rb") if isinstance(filesystem, LocalFileSystem) else filesystem.open(path, "rb")
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot open {name}: {getattr(error, 'strerror', None) or error}") from error
