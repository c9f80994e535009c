"""Opens an input wherever it is: a path, an fsspec URL or standard input, compressed or not."""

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
from jsgate.files.payloads import GZIP_MAGIC, ZSTD_MAGIC, zstd

Location = str | PathLike[str]
Stream = io.BufferedReader | gzip.GzipFile | zstd.ZstdFile

DAMAGE = (gzip.BadGzipFile, zlib.error, zstd.ZstdError)
"""What reading a damaged stream raises. A cut one raises `EOFError`."""

# A `.warc.zst` file may open with a frame of this type, which holds the dictionary for its records.
_DICTIONARY_MAGIC = b"\x5d\x2a\x4d\x18"
_MAX_DICTIONARY_BYTES = 32 * 1024 * 1024


@contextmanager
def open_bytes(location: Location) -> Iterator[Stream]:
    """Opens an input and decompresses it. An error in reading it becomes an `InputError` that names the input."""
    with open_stored(location) as file:
        yield decompressed(file)


@contextmanager
def open_stored(location: Location) -> Iterator[io.BufferedReader]:
    """Like `open_bytes`, but gives the bytes as they are stored.

    `location` may also be an open raw file that gives its name through `__fspath__`.
    """
    name = fspath(location)
    with location if isinstance(location, io.RawIOBase) else _open(name) as file:
        try:
            yield io.BufferedReader(file)
        except UnicodeDecodeError as error:
            raise InputError(f"{name}: not {error.encoding.upper()} text; save it as UTF-8") from error
        except (EOFError, *DAMAGE) as error:
            raise InputError(f"{name}: the zstd or gzip data is cut or damaged ({error})") from error
        except InputError as error:
            raise InputError(f"{name}: {error}") from error


def decompressed(file: io.BufferedReader) -> Stream:
    """The content of a gzip or Zstandard file, and any other file as it is."""
    start = file.peek(4)
    if start.startswith(GZIP_MAGIC):
        return gzip.GzipFile(fileobj=file)
    if start.startswith(_DICTIONARY_MAGIC):
        return zstd.ZstdFile(file, zstd_dict=_read_dictionary(file))
    return zstd.ZstdFile(file) if start.startswith(ZSTD_MAGIC) else file


def _read_dictionary(file: io.BufferedReader) -> zstd.ZstdDict:
    size = int.from_bytes(file.read(8)[4:], "little")
    content = file.read(min(size, _MAX_DICTIONARY_BYTES + 1))
    if content.startswith(ZSTD_MAGIC):
        content = zstd.ZstdFile(io.BytesIO(content)).read(_MAX_DICTIONARY_BYTES + 1)
    if max(size, len(content)) > _MAX_DICTIONARY_BYTES:
        raise InputError(f"its zstd dictionary is larger than the limit of {_MAX_DICTIONARY_BYTES >> 20} MiB")
    try:
        return zstd.ZstdDict(content)
    except ValueError as error:
        raise zstd.ZstdError(error) from error


def has_suffix(name: str, *suffixes: str) -> bool:
    """Whether a file's name ends in one of these, in any letter case, before any `.gz` or `.zst`."""
    return name.lower().removesuffix(".gz").removesuffix(".zst").endswith(suffixes)


def as_text(stream: Stream, errors: str = "strict") -> io.TextIOWrapper:
    """Reads a stream as UTF-8, or in the encoding that its byte-order mark names."""
    encoding, mark = read_bom(stream.peek(4))
    stream.read(len(mark or b""))
    return io.TextIOWrapper(stream, encoding or "utf-8", errors)


def open_filesystem(location: str) -> tuple[AbstractFileSystem, str]:
    # fsspec would follow redirects to any address, so the web is read through jsgate.web.fetch alone.
    if any(part.lower().startswith(("http://", "https://")) for part in location.split("::")):
        raise InputError(
            f"cannot open {location}: a web address is not accepted here; download the file first"
        )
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
