"""A model as MLflow holds it: `predict` gives the exported probability. Nothing is pickled.

Stored models name this module, so it can't move.
"""

from pathlib import Path
from typing import Any

import numpy as np

from secalign.learning.model import Model
from secalign.methods.method import IN_TAIL

SOURCE = "source"  # a column that tells which rows are candidates for the same title
_FOLDER = "secalign"


class _Predictor:
    def __init__(self, model: Model) -> None:
        self._model = model

    def predict(self, rows: Any, params: Any = None) -> np.ndarray:
        def read(names: Any, at: np.ndarray) -> np.ndarray:
            return rows[list(names)].to_numpy(np.float32)[at]

        every, method = np.arange(len(rows)), self._model.method
        # An earlier model's signature lacks these.
        rows = rows.assign(
            **{name: 0 for name in (IN_TAIL, *method.precedence) if name not in rows}
        )
        sources = np.unique(rows.get(SOURCE, every), return_inverse=True)[1]
        scores = self._model.scores(read(self._model.features, every))
        return self._model.probabilities(method.in_precedence(scores, sources, read), sources, read)


def _load_pyfunc(path: str) -> _Predictor:
    """MLflow calls this by its name."""
    return _Predictor(Model(Path(path), "from MLflow"))


def save_model(path: str, mlflow_model: Any, model: Model, metadata: Any = None) -> None:
    """With the ranker's booster as the `lightgbm` flavor."""
    import mlflow
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    inputs = [ColSpec("float", name) for name in model.all_features]
    inputs += [ColSpec("long", SOURCE)] * bool(model.confidence)
    mlflow.lightgbm.save_model(
        model.booster,
        path,
        mlflow_model=mlflow_model,
        signature=ModelSignature(Schema(inputs), Schema([ColSpec("double", "probability")])),
        pip_requirements=["lightgbm", "secalign[pipeline]"],
        metadata=metadata,
    )
    model.copy_to(Path(path, _FOLDER))
    mlflow_model.flavors[mlflow.pyfunc.FLAVOR_NAME] |= {"loader_module": __name__, "data": _FOLDER}
    mlflow_model.save(Path(path, "MLmodel"))
