"""Pages that only send the visitor elsewhere."""

import re
from urllib.parse import urldefrag

from jsgate.features.html.refresh import parse_refresh
from jsgate.features.html.urls import resolve
from jsgate.features.signals.survey import Survey

_NOSCRIPT_REFRESH = re.compile(r"url\s*=\s*[\"']?([^\"'>]+)", re.I)
_LOCATION = r"(?:(?:window|document|top|self|parent)\.){0,2}location"
_SCRIPT_REDIRECT = re.compile(
    rf"(?<![\w.$])(?<!var )(?<!let )(?<!const ){_LOCATION}"
    r"(?:(?:\.href)?\s*=|\.(?:replace|assign)\s*\()\s*([\"'`])((?:(?!\1)[^\n$])++)\1"
    r"(?:\s*\+\s*(?:window\.)?location\.(?:search|hash)){0,2}+(?!\s*\+)"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|(?:^|(?<=[\s;]))//.*?$", re.S | re.M)
# Under these a redirect happens to some visitors only, or only after a click.
_CONDITIONAL = re.compile(
    r"\b(?:if|switch|catch|while)\b|\s\?\s|&&|\|\||click|submit|key(?:up|down)|change|\.then\b"
)
_NAMED_FUNCTION = re.compile(r"function\s+(\w+)|(?:var|let|const)\s+(\w+)\s*=\s*(?:function|\([^()]*\)\s*=>)")
_CONSTANT = re.compile(r"(?:var|let|const)\s+(\w+)\s*=\s*(\"[^\"\n]*\"|'[^'\n]*')(?!\s*\+)")
_MOST_WORDS = 40
_MOST_WORDS_IF_INSTANT = 150
_LONGEST_DELAY = 30
_LONGEST_SCRIPT = 1500


def refresh_target(survey: Survey) -> str | None:
    """Where a meta refresh leads. One that stands only in `noscript` is a request for JavaScript."""
    for meta in survey.metas:
        if (meta.get("http-equiv") or "").strip().lower() != "refresh":
            continue
        if refresh := parse_refresh(meta.get("content") or ""):
            most_words = _MOST_WORDS if refresh.seconds else _MOST_WORDS_IF_INSTANT
            if refresh.seconds <= _LONGEST_DELAY and survey.text.words < most_words:
                return _elsewhere(refresh.target, survey)
    return None


def script_target(survey: Survey) -> str | None:
    """Where a script sends every visitor of an all but empty page, if it spells the address out."""
    if survey.text.words >= _MOST_WORDS:
        return None
    body = survey.tree.body
    onload = body.attrs.sget("onload") if body else ""
    scripts = [onload, *(code for code in survey.scripts.inline if len(code) < _LONGEST_SCRIPT)]
    for code in scripts:
        if "location" not in code:
            continue
        code = _COMMENT.sub("", code)
        for name, literal in _CONSTANT.findall(code)[:5]:
            if len(re.findall(rf"\b{name}\s*\+?=", code)) == 1:
                code = re.sub(
                    rf"(?<=[=(])\s*{name}(?=\s*(?:[;)}}]|$))", literal.replace("\\", ""), code, flags=re.M
                )
        redirect = _SCRIPT_REDIRECT.search(code)
        if redirect and _always_runs(code[: redirect.start()], f"{code} {onload}"):
            return _elsewhere(redirect[2].replace("\\/", "/"), survey)
    redirects = survey.scripts.does["redirect"] or survey.scripts.counts["redirector"]
    if survey.noscript.refresh and redirects and not survey.scripts.counts["bundle"]:
        fallback = _NOSCRIPT_REFRESH.search(survey.noscript.markup)
        return _elsewhere(fallback[1], survey) if fallback and not survey.looks_like_shell else None
    return None


def _always_runs(before: str, code: str) -> bool:
    if _CONDITIONAL.search(before):
        return False
    inside_function = before.count("{") > before.count("}")
    names = [first or second for first, second in _NAMED_FUNCTION.findall(before)] if inside_function else []
    return not names or code.count(names[-1]) > 1


def _elsewhere(target: str, survey: Survey) -> str | None:
    """A page that reloads itself or jumps to a fragment redirects nowhere."""
    if not target.strip() or target.lstrip().startswith("#"):
        return None
    base = next((href for node in survey.outline.kept["base"] if (href := node.attrs.sget("href"))), "")
    absolute = resolve(target, resolve(base, survey.url) or survey.url)
    return (
        None
        if absolute is None or urldefrag(absolute).url == (survey.url or "").partition("#")[0]
        else absolute
    )
