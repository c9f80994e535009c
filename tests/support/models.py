"""Small real models, quick to train, and a real MLflow store to put them in."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

from support.pages import ARTICLE, SHELL

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.features.extract import extract
from jsgate.model.mlflow_store import mlflow_store
from jsgate.model.registry import CHAMPION, MODEL_NAME
from jsgate.training.evaluation.evaluator import fit_and_evaluate
from jsgate.training.fitting import Trainer, fit
from jsgate.training.splits import TrainingSet


def small_rows(prefix="site", sites=12, seed=0):
    """A shell and an article for each site, with a little noise in their signals."""
    noise = random.Random(seed)
    return [
        LabelledPage(
            f"https://{prefix}{site}.example/{label}",
            f"{prefix}{site}",
            label,
            features={name: value * noise.uniform(0.7, 1.3) for name, value in extract(html).items()},
        )
        for site in range(sites)
        for label, html in (("render", SHELL), ("static", ARTICLE))
    ]


def fixed_site_rows(pages=20, day=1):
    """One site, on which the shipped model is wrong about every page."""
    fetched = datetime(2025, 3, day, tzinfo=UTC)
    return [
        replace(row, url=f"https://one.example/{at}", group="one", fetched_at=fetched + timedelta(minutes=at))
        for at, row in enumerate(flipped(small_rows(sites=pages // 2)))
    ]


def trained_model(rows, split="site"):
    data = TrainingSet(rows, split=split)
    return fit_and_evaluate(data, Trainer(data.examples()), 0, None).model


def flipped(rows):
    return [replace(row, label="static" if row.label == "render" else "render") for row in rows]


@cache
def _small(seed):
    return fit(small_rows(seed=seed), seed)


def small_bundle(folder, seed=0):
    """Each seed gives another model version."""
    return _small(seed).save(folder)


def register_champion(folder):
    """Registers whatever the folder holds, even a broken bundle, and points the alias at it."""
    with mlflow_store("cannot register", create=True) as client:
        if not client.search_registered_models(f"name = '{MODEL_NAME}'"):
            client.create_registered_model(MODEL_NAME)
        version = client.create_model_version(MODEL_NAME, folder.resolve().as_uri())
        client.set_registered_model_alias(MODEL_NAME, CHAMPION, version.version)
