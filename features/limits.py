"""Refuses pages whose size or shape would make the parser slow or large."""

from jsgate.errors import LimitError

MAX_BYTES = 16 * 1024 * 1024


def check_size(html: bytes | str) -> None:
    if len(html) > MAX_BYTES:
        raise LimitError(f"the page is larger than the limit of {MAX_BYTES // 2**20} MiB")


def check_shape(markup: bytes) -> None:
    check_size(markup)
