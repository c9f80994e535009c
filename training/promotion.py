"""Moves the `champion` alias, if the candidate has earned it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import InputError, ModelError
from jsgate.model.registry import CHAMPION, MODEL_NAME, load_bundle, mlflow_store
from jsgate.training.examples import Examples, unseen_by
from jsgate.training.scores import Scored

# One judges the ranking, which a budget relies on; the other the default threshold.
COMPARED = ("average_precision", "f1")
_LEAST_SITES = 3


@dataclass(frozen=True, slots=True)
class Promotion:
    promoted: bool
    candidate: str
    champion: str | None
    """The version that held the alias before."""
    sites: int = 0
    scores: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The champion's and the candidate's figure for each metric compared."""
    lacking: int = 0
    """How many of the models' signals are missing from a table."""


def promote(rows: Sequence[LabelledPage], version: int | None = None) -> Promotion:
    """Make a registered version, by default the newest, the champion unless it is worse than the one there is."""
    with mlflow_store("cannot promote") as client:
        models = client.search_registered_models(f"name = '{MODEL_NAME}'")
        if not models or not models[0].latest_versions:
            raise ModelError("no model is registered yet; run `jsgate train` first")
        candidate = str(version or max(int(latest.version) for latest in models[0].latest_versions))
        holder = client.get_registered_model(MODEL_NAME).aliases.get(CHAMPION)
        promotion = _compare(rows, candidate, str(holder) if holder else None)
        if promotion.promoted:
            client.set_registered_model_alias(MODEL_NAME, CHAMPION, candidate)
    return promotion


def _compare(rows: Sequence[LabelledPage], candidate: str, champion: str | None) -> Promotion:
    challenger = load_bundle(f"models:/{MODEL_NAME}/{candidate}")
    if champion in (None, candidate):
        return Promotion(True, candidate, champion)
    bundles = (load_bundle(f"models:/{MODEL_NAME}/{champion}"), challenger)
    fresh = Examples(unseen_by(bundles, rows))
    try:
        fresh.check_enough(_LEAST_SITES)
    except InputError as error:
        raise InputError(
            f"cannot compare versions {champion} and {candidate} on sites that neither was trained on ({error}). "
            "Give a table of other sites, or train with --holdout"
        ) from error
    old, new = (Scored.by_model(bundle, fresh).metrics() for bundle in bundles)
    scores = {name: (old[name], new[name]) for name in COMPARED}
    no_worse = all(after >= before - 1e-9 for before, after in scores.values())
    lacking = {signal.name for bundle in bundles for signal in bundle.signals}.difference(fresh.names)
    return Promotion(no_worse, candidate, champion, len(set(fresh.groups)), scores, len(lacking))
