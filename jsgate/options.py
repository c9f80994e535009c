"""The gate's options, each declared once with its meaning.

The command line's flags, the service's settings and the adapters' settings are all built from these declarations.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, Self, TypedDict

DEFAULT_AUDIT_SHARE = 0.02

Kind = Literal["share", "flag", "file", "folder"]


class Option(NamedTuple):
    name: str
    kind: Kind
    default: Any
    meaning: str


def _option(kind: Kind, meaning: str, default: Any = None) -> Any:
    # A file or a folder may be given as a URL with a password, so `repr` leaves those options out.
    return field(
        default=default, repr=kind not in ("file", "folder"), metadata={"kind": kind, "meaning": meaning}
    )


@dataclass(frozen=True, kw_only=True)
class OptionGroup:
    """Options that belong together. A class of settings gets them by inheriting from the group."""

    @classmethod
    def options(cls) -> tuple[Option, ...]:
        declared = (each for each in fields(cls) if each.metadata)
        return tuple(Option(each.name, default=each.default, **each.metadata) for each in declared)

    @classmethod
    def of(cls, settings: object) -> Self:
        """Copy this group's options from any object that has attributes with their names."""
        return cls(**{option.name: getattr(settings, option.name) for option in cls.options()})


@dataclass(frozen=True, kw_only=True)
class TradeoffOptions(OptionGroup):
    """Three ways to trade missed pages against wasted renders. At most one may be given."""

    threshold: float | None = _option("share", "Render every page with at least this probability.")
    recall: float | None = _option("share", "Aim to find this share of the pages that need a browser.")
    budget: float | None = _option("share", "Render at most this share of the pages, the likeliest first.")


@dataclass(frozen=True, kw_only=True)
class MemoryOptions(OptionGroup):
    """The options of site memory. Any of the first four turns it on, and the last two need it to be on."""

    learn: bool = _option("flag", "Turn on site memory, which learns each site from its renders.", False)
    memory: str | None = _option(
        "file", "Turn on site memory, and keep it in this file or at this redis:// address."
    )
    skip_repeats: bool = _option(
        "flag", "Turn on site memory, and do not render for a menu or footer that other pages gave.", False
    )
    save_rows: str | None = _option(
        "folder",
        "Turn on site memory, and save a row of each render here (a folder or fsspec URL) for `jsgate retrain`.",
    )
    audit_share: float = _option(
        "share",
        "With site memory, render this share of the static pages to measure misses.",
        DEFAULT_AUDIT_SHARE,
    )
    save_audits: str | None = _option("folder", "With site memory, save the audited pages here as WARC.")

    @property
    def memory_on(self) -> bool:
        return bool(self.learn or self.memory or self.skip_repeats or self.save_rows)


class DecideOptions(TypedDict, total=False):
    """The keywords of `Gate.decide`, so that functions which only pass them on can be type-checked."""

    explain: bool
    require: Sequence[str] | str | None
    render: bool | None
    threshold: float | None
    recall: float | None
    budget: float | None
    engines: Sequence[Literal["light", "chromium"]] | None
