"""What `mlflow.pyfunc.load_model` runs. MLflow keeps a copy of this file, so nothing is pickled.

The copy must run with every later release, so it imports only public names.
"""

from functools import wraps
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from jsgate import Gate, InputError


class GateModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self._gate = Gate(context.artifacts["bundle"])

    def predict(
        self, context: PythonModelContext, model_input: list[Any], params: dict[str, Any] | None = None
    ) -> list[Any]:
        """Takes the pages that `Gate.decide_many` takes, and gives the fields of each result."""
        return [result.to_dict() for result in self._gate.decide_many(model_input)]


def _pages(frame: pd.DataFrame) -> list[Any]:
    if "html" in frame.columns:
        # An empty cell would be NaN, and would turn the statuses beside it into floats.
        return list(frame.convert_dtypes().to_dict("records"))
    if len(frame.columns) != 1 or "url" in frame.columns:
        raise InputError(f"a DataFrame of pages needs an html column; this one has {list(frame.columns)}")
    return list(frame.iloc[:, 0])


_predict_list = GateModel.predict


# MLflow wraps `predict` in a check that cuts a DataFrame to its first column, so this goes around that.
# Without the list in the type hint, its scoring server would turn the fields of a page into arrays.
@wraps(_predict_list)
def _predict(self: GateModel, context: PythonModelContext, model_input: Any, params: Any = None) -> Any:
    pages = _pages(model_input) if isinstance(model_input, pd.DataFrame) else model_input
    return _predict_list(self, context, pages, params)


GateModel.predict = _predict  # type: ignore[method-assign]
set_model(GateModel())
