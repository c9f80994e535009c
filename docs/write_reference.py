"""Prints docs/reference.md, which `make reference` saves.

The text comes from the code: click's help, docstrings, the tables of codes, the OpenAPI document and the
declarations of the signals. This script only chooses what to show, and in which order. Names such as `gate:Gate`
are a module of jsgate and an object in it.
"""

import inspect
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click
import griffe
from prometheus_client.metrics import MetricWrapperBase

from jsgate import __version__, codes
from jsgate.cli.main import COMMANDS, main
from jsgate.cli.options.fetch import fetch_options
from jsgate.features.signals.declarations import FAMILIES, RETIRED
from jsgate.features.signals.fingerprints import FRAMEWORKS
from jsgate.memory import SiteMemory
from jsgate.serving.service import metrics
from jsgate.serving.service.openapi import openapi_document
from jsgate.serving.service.settings import Settings
from jsgate.web.fetch.fetched import is_passing

# Each module that programs may import from, with its public names.
PUBLIC = {
    "jsgate": "Gate Page Decision Action Failure Reader AsyncReader ReadPage JsgateError InputError LimitError"
    " ModelError MissingExtraError __version__",
    "jsgate.cli.main": "main",
    "jsgate.memory": "SiteMemory",
    "jsgate.requirement": "check_selectors",
    "jsgate.features.extract": "extract",
    "jsgate.datasets.browser": "launch_options has_browser",
    "jsgate.web.browser.own_page": "render_page render_page_async Rendering RenderError",
    "jsgate.serving.client": "Client AsyncClient ServiceError",
    "jsgate.serving.audits": "AuditArchive",
    "jsgate.serving.scrapy_middleware": "GateMiddleware",
    "jsgate.serving.crawlee_adapter": "GatedCrawler GateSettings",
}
# The classes and functions to describe, each with the methods that users may call.
CALLABLES = {
    "gate:Gate": "decide decide_many observe look_again release",
    "serving.reader:AsyncReader": "read look_again",
    "serving.reader:Reader": "",
    "serving.client:Client": "",
    "memory.site_memory:SiteMemory": "report recheck",
    "serving.audits:AuditArchive": "save",
    "web.browser.own_page:render_page": "",
    "web.browser.launch:launch_options": "",
    "requirement:check_selectors": "",
    "features.extract:extract": "",
}
RESULTS = (
    "decision:Page",
    "decision:Decision",
    "decision:Failure",
    "decision:Observation",
    "serving.read_page:ReadPage",
    "visit.outcome:Outcome",
    "web.rendering:Rendering",
    "memory.audits:MemoryReport",
)
# Each topic is the docstrings of these modules, and the fields of these classes.
TOPICS = {
    "Selectors": ["features.html.selectors"],
    "The Markdown": ["features.content.markdown", "features.content.zones.zone:Zone"],
    "Labels": ["features.content.diff", "datasets.labelling.labeller"],
    "Remote browsers": ["web.engines.chromium.relay"],
    "Memory on Valkey": ["memory.valkey.servers"],
}
FILES = {
    "URL lists": ["files.url_lists"],
    "Archives": ["files.warc_reader"],
    "Result rows": ["files.results"],
    "Crawl rows": ["serving.crawl.rows"],
    "Crawl state": ["serving.crawl.schema"],
    "Communities": ["serving.crawl.communities.cores:Core"],
    "Samples": ["datasets.sampling.sample_files"],
    "Captures": ["files.warc_writer", "datasets.labelling.captures"],
    "Labels files": ["datasets.labelling.label_files"],
    "Reviews": ["datasets.labelling.reviews"],
    "Tables": ["datasets.labelling.tables", "datasets.labelling.tables:LabelledPage"],
    "Training rows": ["files.training_rows", "files.training_rows:TrainingRow"],
    "Model bundles": ["model.bundle"],
}
VERSIONS = {
    "Captures": "files.warc_writer:CAPTURE_VERSION",
    "Tables": "datasets.labelling.tables:_VERSION",
    "Reviews": "datasets.labelling.reviews:_VERSION",
    "Model bundles": "model.bundle:FORMAT",
    "A model's `pages.json`": "training.trained_model:_FORMAT",
    "Training rows": "files.training_rows:FORMAT",
    "Site memory": "memory.sqlite_store:FORMAT_VERSION",
    "Crawl state": "serving.crawl.schema:STATE_VERSION",
    "An unfinished `score` job": "serving.batch.journal:VERSION",
}
LIMITS = {
    "Bytes in a page": "features.html.limits:MAX_BYTES",
    "Start tags in a page": "features.html.limits:MAX_START_TAGS",
    "Tags in a page, unless most are in small, well-formed items": "features.html.limits.tags:MAX_TAGS_IN_ANY_ORDER",
    "Depth of nested elements": "features.html.limits.work:MAX_DEPTH",
    "Different attributes on one tag": "features.html.limits.work:MAX_ATTRIBUTES",
    "Attributes on one tag, with repeats": "features.html.limits.tags:MAX_REPEATS",
    "Attributes in a page": "features.html.limits.work:MAX_PAGE_ATTRIBUTES",
    "Different names of tags and attributes": "features.html.limits.work:MAX_NAMES",
    "Bytes that the parser copies to repair unclosed tags": "features.html.limits.work:MAX_COPIED_BYTES",
    "Steps of the parser's searches through open elements": "features.html.limits.work:MAX_STEPS",
    "Empty elements, or HTML entities, in XHTML": "features.html.xhtml:MAX_REWRITES",
    "Characters in a URL": "features.html.urls:MAX_URL_LENGTH",
    "Selectors": "requirement:MAX_SELECTORS",
    "Characters in a selector": "requirement:MAX_SELECTOR_LENGTH",
    "CPU seconds for all selectors on one page": "selector_process:MAX_SECONDS",
    "CPU seconds for copying a page for XPath": "selector_process:MAX_COPY_SECONDS",
    "Bytes of memory for selectors": "selector_process:MAX_MEMORY",
    "Bytes of memory for reading a PDF": "files.pdf_program:MAX_MEMORY",
    "Bytes in a list of URLs on the web": "files.url_lists:MAX_LIST_BYTES",
    "Bytes in a sitemap": "files.sitemaps:MAX_SITEMAP_BYTES",
    "Sitemaps in an index": "web.fetch.remote_lists:MOST_SITEMAPS",
    "Cookies kept for one site": "web.fetch.cookies:MOST_COOKIES",
    "Sites whose cookies are kept": "web.fetch.cookies:MOST_SITES",
    "Frames read for one page": "visit.frames:MOST_FRAMES",
    "CPU seconds for one page in the light engine": "web.engines.light.tab:MOST_CPU",
    "Bytes of memory for the light engine": "web.engines.light.process:MOST_MEMORY",
    "Requests by one page in the light engine": "web.engines.light.network:_MOST_REQUESTS",
    "Seconds for a request to reach the service": "serving.service.limits:UPLOAD_SECONDS",
    "Bytes of a JSON request outside its strings": "serving.service.limits:MAX_JSON_STRUCTURE",
    "Characters in a search query": "serving.crawl.search.terms:MAX_QUERY_LENGTH",
}


def live(name: str) -> Any:
    return resolve_name(f"jsgate.{name}")


@cache
def source(name: str) -> Any:
    """The object as it is written. Python itself does not keep the docstrings of fields."""
    module, _, member = name.partition(":")
    if member:
        return source(module)[member]
    path = Path(find_spec(f"jsgate.{module}").origin)
    return griffe.visit(module, path, path.read_text("utf-8"))


def doc(written: Any) -> str:
    return written.docstring.value if written.docstring else ""


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        text = " ".join(str(value).split()).replace("|", r"\|")
        return re.sub(r"(`[^`]*`)|([<*])", lambda found: found[1] or f"\\{found[2]}", text)

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def named(kind: str, meanings: Mapping[str, str]) -> str:
    return table(
        (kind, "Meaning"), ((f"`{name}`", f"{text.rstrip('.')}.") for name, text in meanings.items())
    )


def described(name: str) -> dict[str, str]:
    """The public fields and properties of a class that have a docstring."""
    members = source(name).attributes.items()
    return {key: doc(each) for key, each in members if doc(each) and key[0] != "_"}


def field_table(name: str) -> str:
    return named("Name", meanings) if (meanings := described(name)) else ""


def signature(name: str, function: Any) -> str:
    """Without the annotations, which name types that users never meet."""
    found = inspect.signature(function)
    plain = [each.replace(annotation=each.empty) for each in found.parameters.values() if each.name != "self"]
    return f"`{name}{found.replace(parameters=plain, return_annotation=found.empty)}`"


def options_table(options: Iterable[click.Parameter], context: click.Context) -> str:
    rows = []
    for option in options:
        if isinstance(option, click.Option):
            meaning, _, described = option.help.partition("  [default: ")
            default = described.removesuffix("]") or option.get_help_extra(context).get("default", "")
            flags = option.get_help_record(context)[0].removesuffix(" RANGE")
            rows.append((f"`{flags}`", meaning, default))
    return table(("Option", "Meaning", "Default"), rows)


def commands() -> Iterator[str]:
    context = click.Context(main, show_default=True)
    fetching = fetch_options(lambda: None).__click_params__[::-1]
    shared = {option.help for option in fetching}
    for name in COMMANDS:
        command = main.get_command(context, name)
        usage = " ".join(command.collect_usage_pieces(context))
        own = [each for each in command.params if getattr(each, "help", None) not in shared]
        yield f"### jsgate {name}\n\n`jsgate {name} {usage}`"
        yield inspect.cleandoc(command.help).partition("\b")[0].strip()
        yield options_table(own, context)
        if len(own) < len(command.params):
            yield "It also takes the [fetching options](#fetching-options)."
    yield "### Fetching options"
    yield options_table(fetching, context)


def settings_table(name: str, own_words: Mapping[str, str]) -> str:
    """A setting that is not in `own_words` is described by the flag of the same name."""
    crawl = live("cli.crawling.crawl:crawl")
    flags = {
        each.name: each.help.partition("  [")[0] for each in crawl.params if isinstance(each, click.Option)
    }
    rows = []
    for each in fields(live(name)):
        meaning = own_words.get(each.name) or flags.get(each.name)
        default = each.default if isinstance(each.default, int | float | str) else ""
        if meaning:
            rows.append((f"`{each.name}`", meaning.removesuffix(" Repeatable."), default))
    return table(("Setting", "Meaning", "Default"), rows)


def python() -> Iterator[str]:
    yield (
        "These names keep working in every later release, with their documented arguments and fields. So does every\n"
        "command, flag, setting, route, result field, action and reason. Anything else is internal and may move."
    )
    rows = [(f"`{module}`", ", ".join(f"`{n}`" for n in names.split())) for module, names in PUBLIC.items()]
    yield table(("Import from", "Names"), rows)
    for name, methods in CALLABLES.items():
        short = name.partition(":")[2]
        yield from (f"### {short}", signature(short, live(name)), doc(source(name)), field_table(name))
        for method in methods.split():
            yield f"#### {short}.{method}"
            yield from (signature(method, live(f"{name}.{method}")), doc(source(f"{name}.{method}")))
    for name in ("serving.scrapy_middleware:GateMiddleware", "serving.crawlee_adapter:GatedCrawler"):
        yield from (f"### {name.partition(':')[2]}", doc(source(name)))
    yield from ("### Settings", doc(source("visit.settings:GateSettings")))
    yield settings_table("visit.settings:GateSettings", described("visit.settings:GateSettings"))
    yield "A reader also takes these. Times are in seconds, and headers and cookies are mappings."
    yield settings_table("web.fetch.settings:FetchSettings", {})
    for name in RESULTS:
        yield from (f"### {name.partition(':')[2]}", doc(source(name)), field_table(name))


def code_tables() -> Iterator[str]:
    yield "### Actions and reasons"
    for action, reasons in codes.REASONS.items():
        yield from (f"**`{action}`**: {codes.ACTIONS[action]}.", named("Reason", reasons))
    yield "### Failures"
    yield "`collect` and `crawl` retry temporary failures when they resume. Those include 408, 429 and 5xx."
    for name in ("INPUT_FAILURES", "FETCH_FAILURES", "RENDER_FAILURES"):
        marked = {
            code: text + " (temporary)" * is_passing(code) for code, text in live(f"codes:{name}").items()
        }
        yield from (doc(source(f"codes:{name}")), named("Code", marked))
    yield from ("### Partial pages", doc(source("codes:PARTIAL_CAUSES")), named("Code", codes.PARTIAL_CAUSES))


def service() -> Iterator[str]:
    document = openapi_document(Settings())
    refusals = {}
    yield "The answers are a [Decision](#decision) or an [Observation](#observation). `/openapi.json` has the schemas."
    for path, methods in document["paths"].items():
        route = methods["post"]
        taken = {each["name"]: each for each in route.get("parameters", ())}
        if body := route["requestBody"]["content"].get("application/json"):
            taken = document["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]["properties"]
        yield f"### POST {path}\n\n{route['summary']}."
        meanings = {name: each["description"] for name, each in taken.items() if "description" in each}
        yield named("JSON field" if body else "Query parameter", meanings)
        refusals |= {
            status: each["description"] for status, each in route["responses"].items() if status > "399"
        }
    yield from ("### Refusals", named("Status", dict(sorted(refusals.items()))), "### Metrics")
    meanings = {each.name: each.documentation for each in metrics._MemoryCollector(SiteMemory()).collect()}
    for metric in vars(metrics).values():
        if isinstance(metric, MetricWrapperBase):
            family, labels = metric.describe()[0], ", ".join(metric._labelnames)
            name = family.name + "_total" * (family.type == "counter") + (labels and f"{{{labels}}}")
            meanings[name] = family.documentation
    yield named(
        "Metric", meanings | {f"jsgate_{name}": text for name, text in metrics._MEMORY_FIGURES.items()}
    )


def quoted(topics: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for title, names in topics.items():
        yield f"### {title}"
        for name in names:
            yield from (doc(source(name)), field_table(name) if ":" in name else "")


def files() -> Iterator[str]:
    yield (
        "What one release has stored opens in every later one, and a file from a later release is refused with a\n"
        "message. Plain rows have no version: later releases may add fields to them, and will remove none."
    )
    yield table(("Stored format", "Version"), ((title, live(name)) for title, name in VERSIONS.items()))
    yield from quoted(FILES)


def limits() -> Iterator[str]:
    def amount(value: float) -> str:
        return f"{value // 2**20:,} MiB" if value % 2**20 == 0 else f"{value:,.10g}"

    yield (
        "A limit on a page's size is not enough, because a few kilobytes of badly nested tags can cost a parser\n"
        "gigabytes. The limits on shape are estimated before parsing. So a cheap page just past one may still\n"
        "be decided, and markup that was built against the estimate may get past it. Flags set further limits."
    )
    yield table(("Limit", "Value"), ((title, amount(live(name))) for title, name in LIMITS.items()))


def signals() -> Iterator[str]:
    yield doc(source("features.signals.declarations"))
    for family, declared in FAMILIES.items():
        yield f"### {family}"
        yield named(
            "Signal", {each.name: each.meaning + " (retired)" * (each.name in RETIRED) for each in declared}
        )
    yield "### Frameworks\n\nThese are the names in a decision's `frameworks`."
    families = groupby(sorted(FRAMEWORKS, key=lambda each: each.family), lambda each: each.family)
    yield table(
        ("Family", "Names"), ((name, ", ".join(each.name for each in group)) for name, group in families)
    )


def reference() -> str:
    chapters = {
        "Commands": commands(),
        "Python": python(),
        "The service": service(),
        "Codes": code_tables(),
        "Details": quoted(TOPICS),
        "Files": files(),
        "Limits": limits(),
        "Signals": signals(),
    }
    parts = [
        "# Reference",
        "`make reference` writes this page from the code, so change the code and not the page.",
    ]
    parts.append("\n".join(f"- [{title}](#{title.lower().replace(' ', '-')})" for title in chapters))
    for title, chapter in chapters.items():
        parts += [f"## {title}", *chapter]
    return "\n\n".join(filter(None, parts)).replace(f"jsgate/{__version__}", "jsgate/VERSION") + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
