"""The gate's options, declared once. The command line, the service and the adapters are built from these."""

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
    # An address that is given for a file or a folder may hold a password.
    return field(
        default=default, repr=kind not in ("file", "folder"), metadata={"kind": kind, "meaning": meaning}
    )


@dataclass(frozen=True, kw_only=True)
class OptionGroup:
    """Options that go together. A class of settings inherits the groups that it takes."""

    @classmethod
    def options(cls) -> tuple[Option, ...]:
        declared = (each for each in fields(cls) if each.metadata)
        return tuple(Option(each.name, default=each.default, **each.metadata) for each in declared)

    @classmethod
    def of(cls, settings: object) -> Self:
        """This group's part of any settings that have its names."""
        return cls(**{option.name: getattr(settings, option.name) for option in cls.options()})


@dataclass(frozen=True, kw_only=True)
class TradeoffOptions(OptionGroup):
    """How many renders to spend on how many finds. At most one may be given."""

    threshold: float | None = _option("share", "Render from this probability up, not from the model's own.")
    recall: float | None = _option("share", "Aim to find this share of the pages that need a browser.")
    budget: float | None = _option("share", "Render at most this share of the pages, the likeliest first.")


@dataclass(frozen=True, kw_only=True)
class MemoryOptions(OptionGroup):
    """Site memory. Any one of the first four turns it on, and the others need it."""

    learn: bool = _option("flag", "Learn each site from its renders (site memory).", False)
    memory: str | None = _option(
        "file", "Learn from renders, and keep that in this file or at this redis:// address."
    )
    skip_repeats: bool = _option(
        "flag", "Learn from renders, and do not render for a menu or footer that earlier ones gave.", False
    )
    save_rows: str | None = _option(
        "folder",
        "Learn from renders, and keep a row of each for `jsgate retrain` in this folder or fsspec URL.",
    )
    audit_share: float = _option(
        "share", "With site memory, render this share of the static pages as a check.", DEFAULT_AUDIT_SHARE
    )
    save_audits: str | None = _option("folder", "With site memory, save the audited pages here as WARC.")

    @property
    def memory_on(self) -> bool:
        return bool(self.learn or self.memory or self.skip_repeats or self.save_rows)


class DecideOptions(TypedDict, total=False):
    """The keywords of `Gate.decide`, for the type checker where they are only passed on."""

    explain: bool
    require: Sequence[str] | str | None
    render: bool | None
    threshold: float | None
    recall: float | None
    budget: float | None
    engines: Sequence[Literal["light", "chromium"]] | None
