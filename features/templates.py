"""What the pages made from one template have in common."""

import re
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

_FRAME = "body > *, body > * > [id], main, main > [id]"
_SERIAL = re.compile(r"[^\W_]*\d[^\W_]*")


def template_of(tree: LexborHTMLParser, url: str) -> str:
    return ""
