"""The text of an answer that is not HTML: Markdown, plain text, JSON or a PDF."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec

from jsgate.errors import InputError, LimitError
from jsgate.extras import needs_extra
from jsgate.features.html.document import decode
from jsgate.features.html.limits import MAX_BYTES
from jsgate.features.html.media_types import names_no_type, plain_type
from jsgate.files import pdf_program

_TEXT_TYPE = re.compile(r"text/.+|application/(?:.+\+|x-nd)?json[l5]?")
# A body with several of these near its start is binary, whatever the server calls it.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_STRAY_CONTROLS = 2
_START = 1024
# The system cannot wait for ever on a pipe, so a longer timeout is cut to a day.
_MOST_SECONDS = 86_400


def document_text(
    body: bytes, content_type: str | None, *, seconds: float, truncated: bool = False
) -> str | None:
    """The document's text, or None for a file of another kind, such as an image.

    Reading a PDF blocks for up to `seconds`. Raises `LimitError` for a document that is `truncated` or takes
    too much time or memory, `InputError` for a PDF that is damaged or locked, and `MissingExtraError`.
    """
    is_pdf = body.lstrip().startswith(b"%PDF-") or (
        plain_type(content_type) == "application/pdf" and b"%PDF-" in body[:_START]
    )
    if not is_pdf:
        if not (names_no_type(content_type) or _TEXT_TYPE.fullmatch(plain_type(content_type))):
            return None
        text = decode(body, content_type)
        if len(_CONTROL.findall(text, 0, _START)) > _STRAY_CONTROLS:
            return None
    if truncated:
        raise LimitError(f"the document goes on past the {len(body):,} bytes that were downloaded")
    return _pdf_text(body, min(seconds, _MOST_SECONDS)) if is_pdf else text


def _pdf_text(body: bytes, seconds: float) -> str:
    """A small PDF can ask for any amount of work, and PDFium cannot be interrupted, so it gets a process."""
    with needs_extra("pdf"):
        if not find_spec("pypdfium2"):
            raise ModuleNotFoundError(name="pypdfium2")
    try:
        run = subprocess.run(
            [sys.executable, "-P", pdf_program.__file__, str(seconds), str(MAX_BYTES)],
            input=body,
            capture_output=True,
            timeout=seconds,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        )
    except subprocess.TimeoutExpired:
        raise LimitError(f"reading the PDF took more than {seconds:g} s") from None
    if run.returncode == pdf_program.UNREADABLE:
        raise InputError(f"cannot read the PDF: {run.stderr.decode(errors='replace').strip()}")
    if run.returncode:
        raise LimitError("reading the PDF took more time or memory than it may")
    if len(run.stdout) > MAX_BYTES:
        raise LimitError(f"the PDF holds more than {MAX_BYTES:,} bytes of text")
    return run.stdout.decode().strip()
