"""A bundle is a trained model with all that it needs to decide. It is a folder of text files, with no pickle.

- `model.txt` has LightGBM's trees. They name their signals, so a model keeps working when signals are added or
  retired.
- `bundle.json` has the versions of the format and the extractor, the trees' checksum, the calibration and
  thresholds, the spread of the training scores, and digests of the data and the sites that it was trained on.
- `pages.json` has a digest of each training URL with its date and its cross-validated result. Only `evaluate`,
  `promote` and `retrain` read it.
"""

import hashlib
import json
import logging
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jsgate.errors import ModelError
from jsgate.features.extract import EXTRACTOR_VERSION
from jsgate.features.signals.selection import Selection
from jsgate.features.signals.survey import Survey
from jsgate.model.forest import Forest

if TYPE_CHECKING:
    import lightgbm
    from numpy.typing import ArrayLike

FORMAT = 2
TREES_FILE = "model.txt"
SETTINGS_FILE = "bundle.json"
SHIPPED = Path(__file__).parent / "shipped"
logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Calibration:
    """The logistic curve that turns the trees' raw score into a probability, and the thresholds on that."""

    slope: float
    intercept: float
    threshold: float
    """The probability from which a page is rendered, unless the user says otherwise."""
    recall_thresholds: tuple[float, ...]
    """The thresholds that reach evenly spaced recalls from 0 to 1."""

    def __post_init__(self) -> None:
        shares = (self.threshold, *self.recall_thresholds)
        if not (
            math.isfinite(self.slope + self.intercept)
            and len(shares) > 2
            and 0 <= min(shares) <= max(shares) <= 1
        ):
            raise ValueError("the calibration is out of range")

    def probability(self, score: float) -> float:
        return 0.5 + 0.5 * math.tanh((self.slope * score + self.intercept) / 2)

    def threshold_for_recall(self, recall: float) -> float:
        steps = len(self.recall_thresholds) - 1
        return self.recall_thresholds[math.ceil(recall * steps - 1e-9)]


class Bundle:
    """A model. `trees` is LightGBM's text, which names its signals. `sites` are digests of its training sites."""

    def __init__(
        self,
        trees: str,
        calibration: Calibration,
        sites: Iterable[str],
        data_digest: str,
        extractor: int = EXTRACTOR_VERSION,
        score_quantiles: Iterable[float] = (),
    ) -> None:
        self.trees, self.calibration = trees, calibration
        self.sites, self.data_digest = frozenset(sites), data_digest
        self.extractor = extractor
        """The version of the extractor whose signals it was trained on."""
        self.score_quantiles = tuple(map(float, score_quantiles))
        """Evenly spaced quantiles of its training pages' out-of-fold probabilities. Format 1 has none."""
        self.version = _digest(trees + json.dumps(asdict(calibration)))[:12]
        self._forest = Forest(trees)
        try:
            self.selection = Selection(self._forest.names, extractor)
        except KeyError as error:
            raise ModelError(
                f"the model reads the signal {error}, which this release lacks; upgrade jsgate"
            ) from None
        self.signals = self.selection.signals

    @cached_property
    def booster(self) -> "lightgbm.Booster":
        """LightGBM's own model, for explanations and tables. A plain decision avoids its slow import."""
        import lightgbm

        try:
            return lightgbm.Booster(model_str=self.trees)
        except lightgbm.basic.LightGBMError as error:
            raise ModelError(f"LightGBM cannot read the model: {error}") from error

    def __reduce__(self) -> tuple[object, ...]:
        fields = (self.sites, self.data_digest, self.extractor, self.score_quantiles)
        return Bundle, (self.trees, self.calibration, *fields)

    def values(self, survey: Survey) -> list[float]:
        return self.selection.values(survey)

    def probability(self, values: list[float]) -> float:
        return self.calibration.probability(self._forest.score(values))

    def probabilities(self, rows: "ArrayLike") -> list[float]:
        """`probability` for each row of a table."""
        return [self.calibration.probability(score) for score in self._predict(rows, raw_score=True)]

    def contributions(self, values: list[float]) -> list[float]:
        """How far each signal moves this page's raw score from the average page's."""
        return list(self._predict([values], pred_contrib=True)[0][:-1])

    def _predict(self, rows: "ArrayLike", **options: Any) -> Any:
        import numpy as np

        return np.asarray(self.booster.predict(np.asarray(rows, float), num_threads=1, **options)).tolist()

    def save(self, folder: str | Path) -> Path:
        settings = {
            "format": FORMAT,
            "extractor": self.extractor,
            "trees_sha256": _digest(self.trees),
            "data_digest": self.data_digest,
            "calibration": asdict(self.calibration),
            "score_quantiles": self.score_quantiles,
            "sites": " ".join(sorted(self.sites)),
        }
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in ((TREES_FILE, self.trees), (SETTINGS_FILE, json.dumps(settings, indent=1) + "\n")):
            draft = folder / f".{name}.part"
            draft.write_text(text, "utf-8")
            draft.replace(folder / name)
        return folder

    @classmethod
    def load(cls, folder: str | Path) -> "Bundle":
        folder = Path(folder)
        try:
            settings = json.loads((folder / SETTINGS_FILE).read_bytes())
            if settings["format"] not in (1, FORMAT):
                raise ModelError(
                    f"{folder} is a model of format {settings['format']}; upgrade jsgate to read it"
                )
            trees = (folder / TREES_FILE).read_text("utf-8")
            # LightGBM can crash the process on a truncated file, so the checksum is tested first.
            if _digest(trees) != settings["trees_sha256"]:
                raise ValueError(f"{TREES_FILE} does not match its checksum")
            fields = settings["calibration"]
            calibration = Calibration(**{**fields, "recall_thresholds": tuple(fields["recall_thresholds"])})
            extractor, quantiles = (
                int(settings.get("extractor", 1)),
                settings.get("score_quantiles", ()),
            )
            bundle = cls(
                trees, calibration, settings["sites"].split(), settings["data_digest"], extractor, quantiles
            )
        except (FileNotFoundError, NotADirectoryError) as error:
            raise ModelError(f"no model at {folder}: it needs {SETTINGS_FILE} and {TREES_FILE}") from error
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"the model at {folder} is damaged: {error}") from error
        if extractor != EXTRACTOR_VERSION:
            effect = "It decides as it did, but more slowly" if extractor == 1 else "Its decisions may differ"
            logger.warning(
                "The model at %s was trained on signals from extractor version %d, and this release has version %d. "
                "%s. To renew it, label your captures and train again.",
                *(folder, extractor, EXTRACTOR_VERSION, effect),
            )
        return bundle


def site_digest(name: str) -> str:
    """A bundle records its training sites by digest, so that sharing a model does not reveal them."""
    return _digest(name)[:10]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
