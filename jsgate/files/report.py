"""The layout of every HTML report: one file, no script, nothing fetched, all text escaped."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    text: str = ""
    table: tuple[Sequence[str], Sequence[Sequence[object]]] | None = None
    """The header and the rows."""
    figure: "Figure | None" = None


def render_report(title: str, sections: Sequence[Section]) -> str:
    environment = Environment(loader=PackageLoader("jsgate.files", "."), autoescape=True)
    environment.filters["data_uri"] = _data_uri
    return environment.get_template("report.html").render(title=title, sections=sections)


def _data_uri(figure: "Figure") -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, bbox_inches="tight")
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
