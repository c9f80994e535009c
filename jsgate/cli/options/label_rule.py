"""The thresholds of the label, spelled the same in `label` and `review`."""

import click

from jsgate.cli.options.gate import together
from jsgate.cli.options.numbers import SHARE
from jsgate.features.content.diff import LabelRule

_HELP = {
    "text_gain": "A page is labelled render if this share of its words is new, and at least --new-words.",
    "new_words": "The fewest new words for --text-gain to count.",
    "shell_gain": "A nearly empty page is labelled render if this share is new, and at least --shell-words.",
    "shell_words": "The fewest new words for --shell-gain to count.",
    "link_gain": "A page is labelled render if this share of its links is new, and at least --new-links.",
    "new_links": "The fewest new links for --link-gain to count.",
    "main_gain": "A page is labelled render if this share of its main text is new, and at least --main-words.",
    "main_words": "The fewest new words in the main content for --main-gain to count.",
}

rule_options = together(
    *(
        click.option(
            f"--{name.replace('_', '-')}",
            type=SHARE if name.endswith("gain") else click.IntRange(0),
            default=getattr(LabelRule(), name),
            help=text,
        )
        for name, text in _HELP.items()
    )
)
