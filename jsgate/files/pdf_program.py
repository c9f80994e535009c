"""The program that `documents` runs for each PDF. It reads standard input and prints the text.

It imports nothing of jsgate's, so that it starts quickly.
"""

import math
import sys
from contextlib import suppress

MAX_MEMORY = 2**30
UNREADABLE = 3
"""The exit code for a PDF that is damaged or needs a password."""


def _limit_resources(seconds: float) -> None:
    """The limit on CPU time ends this process even if its parent has been killed."""
    if sys.platform != "win32":
        import resource

        limits = {
            resource.RLIMIT_CPU: math.ceil(seconds),
            resource.RLIMIT_AS: MAX_MEMORY,
            resource.RLIMIT_CORE: 0,
        }
        for kind, most in limits.items():
            with suppress(ValueError):  # A lower limit is in force already.
                resource.setrlimit(kind, (most, most))


def _print_text(seconds: float, max_bytes: int) -> None:
    """Stops after the page that takes the text past `max_bytes`."""
    import pypdfium2

    _limit_resources(seconds)
    try:
        for page in pypdfium2.PdfDocument(sys.stdin.buffer.read()):
            # PDFium puts U+FFFE where it has joined a word that was hyphenated at the end of a line.
            text = page.get_textpage().get_text_range().replace("\r", "").replace("\ufffe", "")
            page.close()
            max_bytes -= sys.stdout.buffer.write(f"{text}\n\n".encode("utf-8", "replace"))
            if max_bytes < 0:
                return
    except pypdfium2.PdfiumError as error:
        print(error, file=sys.stderr)
        sys.exit(UNREADABLE)


if __name__ == "__main__":
    _print_text(float(sys.argv[1]), int(sys.argv[2]))
