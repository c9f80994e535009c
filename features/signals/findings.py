"""Sentences that say what was seen in a page, such as which container is empty. An explanation picks a few."""

from collections.abc import Callable

from selectolax.lexbor import LexborNode

from jsgate.features.signals.containers import Container
from jsgate.features.signals.outline import HEADING
from jsgate.features.signals.state import selector_of
from jsgate.features.signals.survey import Survey

Finding = Callable[[Survey], str | None]
"""Gives None where the page has nothing of the kind."""

LOADING = ("loader", "subject", "boilerplate", "data_library")
"""The traits of a script file that is likely to load content."""

_CODE_DOES = {
    "fetch": "requests data",
    "include": "loads HTML",
    "write": "writes to the page",
    "markup": "holds markup",
    "redirect": "goes to another address",
}
_MOST_NAMED = 3
_LONGEST_QUOTE = 60


def main_text(page: Survey) -> str:
    if not page.main_words:
        return "The page has no main text"
    text = f"The page has {_count(page.main_words, 'word')} of main text"
    at = -1 if page.has_copy else page.text.kinds.find(HEADING)
    heading = _quoted(page.outline.pieces[page.text.places[at]]) if at >= 0 else ""
    return f'{text}, with the heading "{heading}"' if heading else text


def form(page: Survey) -> str | None:
    controls = page.content.form_controls
    return f"The content has a form with {_count(controls, 'control')}" if controls else None


def containers(page: Survey) -> str:
    if page.gaps and (gap := page.gaps[0]).state:
        return f"{_start_tag(gap.node)} {gap.state}"
    found = [container for container in page.containers.open if "menu" not in container.signs]
    if not found:
        return "No empty container awaits content"
    best, others = found[0], len({container.at for container in found}) - 1
    sentence = _start_tag(best.node)
    if (at := page.text.heading_before(best.at)) is not None and (
        heading := _quoted(page.outline.pieces[at])
    ):
        sentence += f' under the heading "{heading}"'
    sentence += f" {_state_of(best, page)}"
    if script := _script_for(best, page):
        sentence += f", and {script}"
    return sentence + (f"; containers are unfilled in {_count(others, 'more place')}" if others else "")


def spinner(page: Survey) -> str | None:
    return "The page shows a spinner" if page.containers.counts["spinner"] else None


def menus(page: Survey) -> str | None:
    slots = [_start_tag(each.node) for each in page.containers.open if "menu" in each.signs]
    found = (("empty", slots), ("loaded", _files(page, "boilerplate")))
    parts = [f"{_listed(names)} {state}" for state, names in found if names]
    if tools := page.fingerprints.scripted_menus:
        parts.insert(0, f"{tools[0]} draws the navigation by script")
    return f"{', and '.join(parts)}; the page has {_count(page.links, 'link')} of its own" if parts else None


def script_files(page: Survey) -> str:
    names = _files(page, *LOADING) or _files(page, "bundle", "custom") or _files(page, "own")
    return f"{_listed(names)} loaded" if names else "The page loads no script file of its own"


def inline_code(page: Survey) -> str | None:
    does = [words for action, words in _CODE_DOES.items() if page.scripts.does[action]]
    return f"Inline code {_joined(does)}" if does else None


def frameworks(page: Survey) -> str | None:
    found = page.fingerprints
    if not found.names:
        return None
    where = " and left to the browser" if found.shell else " and rendered on the server" * found.prerendered
    return f"The page is made with {_joined(list(found.names))}{where}"


def noscript(page: Survey) -> str | None:
    if page.has_copy:
        return "<noscript> holds a copy of the page"
    if notices := page.text.notices["javascript"]:
        return f'The page says "{_quoted(page.outline.pieces[notices[0]])}"'
    return "<noscript> asks for JavaScript" if page.noscript.asks_for_js else None


def embedded(page: Survey) -> str | None:
    words, script = page.unshown
    if script is None:
        return None
    return f"{selector_of(script)} holds about {_count(words, 'word')} that the page does not show"


def _state_of(container: Container, page: Survey) -> str:
    if container.notice:
        return f'holds only "{_quoted(container.notice)}"'
    if "comment" in container.signs:
        return f'is empty, with the comment "{_quoted(page.text.filling_comments[container.at])}"'
    return "has nothing under its heading" if container.node.text().strip() else "is empty"


def _script_for(container: Container, page: Survey) -> str | None:
    if names := [_file_name(file.address) for file in page.scripts.files if file.words & container.words]:
        return f"{_listed(names[:1])} loaded"
    return "inline code names it" if "named_by_code" in container.signs else None


def _files(page: Survey, *traits: str) -> list[str]:
    return [
        _file_name(file.address) for file in page.scripts.files if not set(traits).isdisjoint(file.traits)
    ]


def _file_name(address: str) -> str:
    return _quoted(address.partition("?")[0].rstrip("/").rpartition("/")[2] or address)


def _start_tag(node: LexborNode) -> str:
    attributes = node.attributes
    name = next((name for name in ("id", "class", *attributes) if attributes.get(name)), None)
    shown = f' {_quoted(name)}="{_quoted(attributes[name] or "")}"' if name else ""
    return f"<{_quoted(node.tag or '')}{shown}>"


def _quoted(text: str) -> str:
    """A page's own text, short and on one line, with nothing that a terminal would act on."""
    text = "".join(filter(str.isprintable, " ".join(text[: 4 * _LONGEST_QUOTE].split())))
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}…"


def _count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'s' * (round(number) != 1)}"


def _joined(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def _listed(names: list[str]) -> str:
    """The first few names, with "is" or "are" after them."""
    more = [f"{len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED)
    return f"{_joined(names[:_MOST_NAMED] + more)} {'is' if len(names) == 1 else 'are'}"
