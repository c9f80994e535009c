"""What `mlflow.pyfunc.load_model` runs. MLflow keeps a copy of this file, so nothing is pickled."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from jsgate import Gate


class GateModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self._gate = Gate(context.artifacts["bundle"])

    def predict(
        self, context: PythonModelContext, model_input: list[Any], params: dict[str, Any] | None = None
    ) -> list[Any]:
        """Takes the pages that `Gate.decide_many` takes, and gives the fields of each result."""
        return [result.to_dict() for result in self._gate.decide_many(model_input)]


set_model(GateModel())
