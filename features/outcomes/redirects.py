"""Pages that only send the visitor elsewhere."""

import re
from collections import Counter
from itertools import islice

from jsgate.features.html.document import parse
from jsgate.features.html.refresh import parse_refresh
from jsgate.features.html.urls import resolve
from jsgate.features.signals.survey import Survey

META_REFRESH = "meta[http-equiv*=refresh i]"
_GOES_TO = (
    r"(?<![\w.$])(?<!var )(?<!let )(?<!const )(?:(?:window|document|top|self|parent)\.){0,2}location"
    r"(?:(?:\.href)?\s*+=|\.(?:replace|assign)\s*+\()\s*+"
)
LITERAL_REDIRECT = re.compile(
    _GOES_TO + r"([\"'`])(?P<target>(?:(?!\1)[^\n$]){1,2000}+)\1"
    r"(?:\s*+\+\s*+(?:window\.)?location\.(?:search|hash)){0,2}+(?!\s*+\+)"
)
"""A statement that goes to an address which it spells out."""
# A statement that goes to anything but a plain string or a fragment of the same page.
_COMPUTED_REDIRECT = re.compile(_GOES_TO + r"""(?![=>]|["'`]#|(["'`])[^"'`$\n]*+\1(?!\s*+\+))""")

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|(?:^|(?<=[\s;]))//.*?$", re.S | re.M)
# Under these a redirect happens to some visitors only, or only after a click.
_CONDITIONAL = re.compile(
    r"\b(?:if|switch|catch|while)\b|\s\?\s|&&|\|\||click|submit|key(?:up|down)|change|\.then\b"
)
_NAMED_FUNCTION = re.compile(r"function\s+(\w+)|(?:var|let|const)\s+(\w+)\s*=\s*(?:function|\([^()]*\)\s*=>)")
_CONSTANT = re.compile(r"(?:var|let|const)\s++(\w++)\s*+=\s*+(\"[^\"\n]*+\"|'[^'\n]*+')(?!\s*+\+)")
_ASSIGNED = re.compile(r"\b(\w++)\s*+\+?=")
_GOES_TO_NAME = re.compile(r"(location(?:\.\w++)?\s*+[=(])\s*+(\w++)(?=\s*(?:[;)}]|$))", re.M)
_MOST_WORDS = 40
_MOST_WORDS_IF_INSTANT = 150
_LONGEST_DELAY = 30
_LONGEST_SCRIPT = 1500
_MOST_SCRIPTS = 10


def refresh_target(value: str, words: float) -> str | None:
    """Where a refresh leads, as written, if it soon leaves a page of so few words."""
    if not (refresh := parse_refresh(value)) or refresh.seconds > _LONGEST_DELAY:
        return None
    return refresh.target if words < (_MOST_WORDS if refresh.seconds else _MOST_WORDS_IF_INSTANT) else None


def meta_target(survey: Survey) -> str | None:
    """Where a meta refresh leads, as written. One that stands only in `noscript` is a request for JavaScript."""
    if (words := survey.text.words) >= _MOST_WORDS_IF_INSTANT:
        return None
    metas = survey.tree.css(META_REFRESH)[:_MOST_SCRIPTS]
    return next(filter(None, (refresh_target(meta.attrs.sget("content"), words) for meta in metas)), None)


def script_target(survey: Survey) -> str | None:
    """Where a script sends every visitor of an all but empty page, if it spells the address out."""
    if survey.text.words >= _MOST_WORDS:
        return None
    if redirect := _sure_to_run(LITERAL_REDIRECT, survey):
        return redirect["target"].replace("\\/", "/")
    redirects = survey.scripts.does["redirect"] or survey.scripts.counts["redirector"]
    if survey.noscript.refresh and redirects and not survey.scripts.counts["bundle"]:
        return None if survey.looks_like_shell else _noscript_target(survey.noscript.markup)
    return None


def computes_a_redirect(survey: Survey) -> bool:
    """Whether a script sends every visitor of an all but empty page to an address that only running it can tell."""
    return survey.text.words < _MOST_WORDS and _sure_to_run(_COMPUTED_REDIRECT, survey) is not None


def destination(target: str, url: str | None, base: str = "", encoding: str = "utf-8") -> str | None:
    """The target's absolute address. A page that reloads itself or jumps to a fragment redirects nowhere."""
    if not target.strip() or target.lstrip().startswith("#"):
        return None
    absolute = resolve(target, resolve(base, url, encoding) or url, encoding)
    here = resolve(url or "", None) or ""
    return None if absolute is None or absolute.partition("#")[0] == here.partition("#")[0] else absolute


def _sure_to_run(statement: re.Pattern[str], survey: Survey) -> re.Match[str] | None:
    """The first such statement in the page's short scripts that no condition or click stands before."""
    body = survey.tree.body
    onload = body.attrs.sget("onload")[:_LONGEST_SCRIPT] if body else ""
    scripts = (code for code in [onload, *survey.scripts.inline] if len(code) < _LONGEST_SCRIPT)
    for code in islice((code for code in scripts if "location" in code), _MOST_SCRIPTS):
        code = _with_constants(_COMMENT.sub("", code))
        found = statement.search(code)
        if found and _always_runs(code[: found.start()], f"{code} {onload}"):
            return found
    return None


def _with_constants(code: str) -> str:
    """Rewrite `location = to` as `location = "..."`, if the code sets `to` once and to a plain string."""
    assigned = Counter(_ASSIGNED.findall(code))
    constants = {found[1]: found[2] for found in _CONSTANT.finditer(code) if assigned[found[1]] == 1}
    return _GOES_TO_NAME.sub(lambda goes: goes[1] + constants.get(goes[2], goes[2]), code)


def _always_runs(before: str, code: str) -> bool:
    """Whether the statement after `before` is under no condition, and in no function that is never called."""
    if _CONDITIONAL.search(before):
        return False
    inside_function = before.count("{") > before.count("}")
    names = [first or second for first, second in _NAMED_FUNCTION.findall(before)] if inside_function else []
    return not names or code.count(names[-1]) > 1


def _noscript_target(markup: str) -> str | None:
    meta = parse(markup[:_LONGEST_SCRIPT]).css_first(META_REFRESH)
    refresh = parse_refresh(meta.attrs.sget("content")) if meta else None
    return refresh.target if refresh else None
