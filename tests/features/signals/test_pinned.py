"""Stored models know a signal by its name. If a test here fails, undo the change and declare a new signal."""

import ast
import csv
import hashlib
import subprocess
import sys
from pathlib import Path

import pytest

from jsgate.features.extract import extract, survey_page
from jsgate.features.html import phrases
from jsgate.features.signals import fingerprints, scripts, version_1, vocabulary
from jsgate.features.signals.selection import Selection, signals_of_version_1

PINNED = Path(__file__).with_name("pinned")
SEALED = Path(version_1.__file__).parent


def pinned(name):
    """The pages, and each signal's values on them."""
    (_, *pages), *rows = csv.reader((PINNED / name).read_text().splitlines())
    values = {signal: list(map(float, row)) for signal, *row in rows}
    assert all(len(set(each)) > 1 for each in values.values()), "a constant row would pin nothing"
    return [(PINNED / "pages" / page).read_bytes() for page in pages], values


def printed_by(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_extract_gives_every_released_signal_with_its_released_values_and_no_other():
    pages, expected = pinned("current.csv")
    for at, page in enumerate(pages):
        assert extract(page) == pytest.approx({name: values[at] for name, values in expected.items()})


def test_the_first_extractor_gives_the_values_that_release_0_1_did():
    pages, expected = pinned("version_1.csv")
    assert list(expected) == list(signals_of_version_1())
    for at, page in enumerate(pages):
        values = Selection(list(expected), 1).values(survey_page(page))
        assert list(map(float, values)) == pytest.approx([each[at] for each in expected.values()])


def test_the_word_lists_are_those_that_the_signals_were_released_with():
    """A few pages cannot show every word. A new signal brings lists of its own."""
    names = "COLLECTION LISTING SUBJECT BOILERPLATE INCLUDE SKELETON WAITING ORNAMENT WIDGET DIALOG HIDDEN"
    lists = [sorted(getattr(vocabulary, name)) for name in [*names.split(), "LIBRARY", "LOADER", "GENERIC"]]
    lexicons = (phrases.PHRASES, phrases.REMARKS, scripts.ADDRESSES, scripts.TRACKING, scripts.CODE)
    assert hashlib.sha256(repr(fingerprints.SCRIPTED_MENUS).encode()).hexdigest()[:12] == "d420b11dbcd4"
    marks = [(each.family, each.marks, each.prerendered, each.shell) for each in fingerprints.FRAMEWORKS]
    current = repr([lists, [lexicon.groups for lexicon in lexicons], marks])
    texts = (current, (SEALED / "words.toml").read_text("utf-8"))
    assert [hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts] == [
        "08462d920334",
        "c45ad7c9491b",
    ]


def test_a_name_that_both_extractors_use_means_what_the_models_own_extractor_meant():
    # Of a long page, the first extractor reads the inline code unless it also has many links.
    prose = "".join(
        f"<p>On day {n} the tide turned an hour later than on the day before.</p>" for n in range(400)
    )
    survey = survey_page(f"{prose}<script>fetch('/tides')</script>")

    def fetches(extractor, *beside):
        return Selection(["code_fetches", *beside], extractor).values(survey)[0]

    assert (fetches(1), fetches(1, "words")) == (1, 1)
    assert (fetches(2), fetches(2, "content_words"), fetches(2, "content_words", "words")) == (0, 0, 0)


def test_a_model_may_name_any_signals_and_only_those_are_computed():
    survey = survey_page("<h1>Tides</h1><a href=/a>Today</a>")
    assert Selection(["has_h1", "links", "content_headings"], 2).values(survey) == [1, 1, 1]
    assert "unshown" not in vars(survey)
    Selection(["unshown_per_word"], 2).values(survey)
    assert "unshown" in vars(survey)


def test_the_first_extractor_imports_nothing_else_of_jsgate():
    nodes = [node for path in SEALED.glob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = {"." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    ours = {name for name in modules if name.startswith(("jsgate", "."))}
    assert ours and all(name.startswith(version_1.__name__) for name in ours)


def test_a_retired_signal_leaves_training_and_the_shipped_model_decides_as_before():
    code = """
import sys
from jsgate.features.signals import declarations
declarations.RETIRED = frozenset({})
from jsgate import Gate
from jsgate.features.extract import extract
from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.training.examples import Examples
html = '<div id="root"></div><script src="/main.4f9c2a1b.js"></script>'
names = Examples([LabelledPage("https://a.example/", "a", "render", features=extract(html))]).names
print(Gate().decide(html).probability, len(names), any("signals.version_1" in name for name in sys.modules))
"""
    before, after = (printed_by(code.format(names)).split() for names in ([], ["open_mounts", "bundles"]))
    assert after == [before[0], str(int(before[1]) - 2), "False"]
