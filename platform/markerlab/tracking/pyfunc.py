"""What `mlflow.pyfunc.load_model` gives."""

from pathlib import Path
from typing import Any

import pandas as pd

from markerlab.cohort.sheet import Sheet
from markerlab.model.model import Model
from markerlab.model.predicting import predict
from markerlab.model.saving import unpack
from markerlab.tracking.folder import model_files


class _Pyfunc:
    def __init__(self, model: Model) -> None:
        self._model = model

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        return predict(self._model, Sheet.of_frame(pd.DataFrame(model_input))).table


def _load_pyfunc(data_path: str) -> _Pyfunc:
    return _Pyfunc(unpack(model_files(Path(data_path)), data_path))
