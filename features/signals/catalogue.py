"""Prints docs/features.md from the declarations of the signals and the fingerprints."""

from html import escape
from typing import get_args

from jsgate.features.signals.declarations import FAMILIES, RETIRED
from jsgate.features.signals.fingerprints import FRAMEWORKS, Family

_INTRODUCTION = """\
# Features

The model reads these signals from the static HTML alone. `make model` writes this page from
the declarations in `features/signals/`; `jsgate.features.extract.extract(html)` returns the values.

- **Boilerplate** is told by structure, never by a class, an id or a phrase. It is `header`, `footer`, `nav`, `aside`,
  dialogs and forms (as elements or roles), and any element that has little prose and is mostly short links, ends
  in a copyright line, or is a sentence with its buttons. The rest is **content**.
- **Main text** is the content's writing, short links and buttons aside. It includes declarative shadow DOM and hidden
  streamed segments. A copy of the page in `noscript` takes its place; a notice there counts for nothing.
- An **open container** is an element of the content that holds nothing, or only a loading notice, a `{{ }}`
  placeholder or a heading. It has an id, a source or some other sign of a purpose, and is no ornament or widget.
- Words are runs between spaces. A letter of a script written without spaces is half a word, and a long text is
  sampled. The [label](labels.md) counts more strictly.
- "For each 100 words" divides by the main text's words plus 100, so that an empty page has a value too.
- Reading stops after 3,000 letters of sentences outside the boilerplate elements and 600 nodes, or after
  50,000 nodes. Script files are counted to the end.
- Status, headers and host names are never signals. The page's URL only tells its own scripts from third parties'.
- Yes is 1 and no is 0.

A name always means the same computation. A model may name any of these signals, and a decision computes only those.
A retired signal is left out of training. Models from release 0.1 read the signals of the first extractor, which
`features/signals/version_1/declarations.py` lists; `extract` and `jsgate label` do not give those.
"""


def catalogue() -> str:
    lines = [_INTRODUCTION]
    for family, signals in FAMILIES.items():
        lines += [f"## {family}\n", "| Signal | Meaning |", "|---|---|"]
        for name, meaning, *_ in signals:
            lines.append(f"| `{name}` | {escape(meaning, quote=False)}{' (retired)' * (name in RETIRED)} |")
        lines.append("")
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
