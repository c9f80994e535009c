"""Renders a report from report.html, as one file that runs no script, fetches nothing and escapes all text."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Table = tuple[Sequence[str], Sequence[Sequence[object]]]
"""The header and the rows."""

_NUMBER = re.compile(r"[-+<~]?\d[\d,.]*(%|\s|$)|-?$")
_LONGEST_NUMBER = 28
_MOST_PHONE_COLUMNS = 5


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    text: str = ""
    """A blank line starts a new paragraph."""
    table: Table | None = None
    figure: "Figure | None" = None
    """One wider than about 6 inches cannot be read on a phone."""


@dataclass(frozen=True, slots=True)
class ShareBar:
    """A table cell with a bar under its text. It stands in for a chart, whose font lacks many sites' alphabets."""

    share: float
    text: str

    def __str__(self) -> str:
        return self.text


class Code(str):
    """A cell that the reader may type or paste, such as an option."""


def render_report(title: str, sections: Sequence[Section], facts: Mapping[str, object] | None = None) -> str:
    """`facts` stand under the title and say what the report is of: the model, the input, the date."""
    environment = Environment(
        loader=PackageLoader("jsgate.files", "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(data_uri=_data_uri, column_kinds=_column_kinds)
    environment.tests.update(
        bar=lambda cell: isinstance(cell, ShareBar),
        code=lambda cell: isinstance(cell, Code),
        too_wide_for_phone=_too_wide_for_phone,
    )
    return environment.get_template("report.html").render(title=title, sections=sections, facts=facts)


def _column_kinds(table: Table) -> list[str]:
    """Each column holds a "number", a "word" or "prose", which decides how it is aligned and wrapped."""
    header, rows = table
    kinds = []
    for at in range(len(header)):
        cells = [str(row[at]) for row in rows]
        longest = max(map(len, cells), default=0)
        if at and longest <= _LONGEST_NUMBER and all(map(_NUMBER.match, cells)):
            kinds.append("number")
        else:
            kinds.append("word" if at and longest <= 12 else "prose")
    return kinds


def _too_wide_for_phone(kinds: Sequence[str]) -> bool:
    """On a phone, a table that is too wide shows each row as a block of named values."""
    return len(kinds) + 2 * (kinds.count("prose") - 1) > _MOST_PHONE_COLUMNS


def _data_uri(figure: "Figure") -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, bbox_inches="tight")
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
