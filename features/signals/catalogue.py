"""Prints docs/features.md from the declarations of the signals and the fingerprints."""

from html import escape
from typing import get_args

from jsgate.features.signals.declarations import FAMILIES
from jsgate.features.signals.fingerprints import FRAMEWORKS, Family

_INTRODUCTION = """\
# Features

The model reads these signals from the static HTML alone. `make model` writes this page from
the declarations in `features/signals/`; `jsgate.features.extract.extract(html)` returns the values.

- Words are runs between spaces. A letter of a script written without spaces is half a word, and a long text is
  sampled. The [label](labels.md) counts more strictly.
- Text includes `noscript` content, declarative shadow DOM and hidden streamed segments.
- An empty container holds no text, image or control. Its score sums signs such as its name, a heading before it,
  a comment inside it and a script of the same name; ornaments and dialogs count against it.
- Status, headers and host names are never signals. The page's URL only tells its own scripts from third parties'.
- Yes is 1, no is 0, and -1 stands for an element that the page lacks.
"""


def catalogue() -> str:
    lines = [_INTRODUCTION]
    for family, signals in FAMILIES.items():
        lines += [f"## {family}\n", "| Signal | Meaning |", "|---|---|"]
        lines += [f"| `{signal.name}` | {escape(signal.meaning, quote=False)} |" for signal in signals] + [""]
    lines += [
        "## Frameworks\n",
        "These are the names in `Decision.frameworks`.\n",
        "| Family | Names |",
        "|---|---|",
    ]
    for family in get_args(Family):
        lines.append(f"| {family} | {', '.join(each.name for each in FRAMEWORKS if each.family == family)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(catalogue())
