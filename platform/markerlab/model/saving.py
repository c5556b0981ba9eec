"""A model as files that hold no code: `model.json`, and the estimator in skops format."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from markerlab import __version__
from markerlab.cohort.contract import Contract
from markerlab.errors import DataError, FitError, listing
from markerlab.methods import METHODS
from markerlab.methods.declaration import Method
from markerlab.model.calibration import Calibration
from markerlab.model.encoding import Encoder
from markerlab.model.model import Model, TrainedOn
from markerlab.model.preprocessing import Preprocessor
from markerlab.model.recipe import Bands

FORMAT = 1
_STEPS = {"logged": int, "floor": float, "fill": float, "centre": float, "factor": float}

# Fixed here, and never read from a model folder, so that a folder cannot vouch for itself.
TRUSTED = sorted(
    name
    for method in METHODS.values()
    for name in (f"{method.estimator.__module__}.{method.estimator.__name__}", *method.trusted)
)


def pack(model: Model) -> dict[str, bytes]:
    """The model's files by name. Raises FitError if only pickle could save it."""
    import skops.io  # slow to import, and only final fits need it

    try:
        estimator = skops.io.dumps(model.estimator)
        foreign = sorted(set(skops.io.get_untrusted_types(data=estimator)) - set(TRUSTED))
    except Exception as error:  # an estimator can hold anything
        raise FitError(f"it cannot be saved without pickle ({type(error).__name__})") from error
    if foreign:
        raise FitError(f"it cannot be saved without pickle: loading it would run {listing(foreign, 3)}")
    steps = model.preprocessor
    description = {
        "format": FORMAT,
        "markerlab": __version__,
        "method": model.method.name,
        "params": model.params,
        "response": model.response,
        "cutoff": model.cutoff,
        "calibration": model.calibration and asdict(model.calibration),
        "bands": model.bands and model.bands.model_dump(),
        "trained_on": asdict(model.trained_on),
        "contract": model.contract.model_dump(mode="json", exclude_defaults=True),
        "inputs": steps.encoder.inputs,
        "levels": steps.encoder.seen,
        "preprocessing": {step: getattr(steps, step).tolist() for step in _STEPS},
    }
    return {"model.json": json.dumps(description, indent=1).encode(), "estimator.skops": estimator}


def _model(saved: dict[str, Any], estimator: Any) -> Model:
    encoder = Encoder(tuple(saved["inputs"]), {name: tuple(seen) for name, seen in saved["levels"].items()})
    steps: dict[str, Any] = {
        step: np.array(saved["preprocessing"][step], kind) for step, kind in _STEPS.items()
    }
    method = METHODS.get(saved["method"]) or Method(saved["method"], type(estimator), "")
    if saved["response"] not in ("predict_proba", method.response):
        raise ValueError("unknown response")
    return Model(
        method,
        saved["params"],
        Contract.model_validate(saved["contract"]),
        Preprocessor(encoder, **steps),
        estimator,
        saved["response"],
        saved["calibration"] and Calibration(**saved["calibration"]),
        saved["cutoff"],
        saved["bands"] and Bands(**saved["bands"]),
        TypeAdapter(TrainedOn).validate_python(saved["trained_on"]),
    )


def unpack(files: Mapping[str, bytes], place: str) -> Model:
    import skops.io

    try:
        saved = json.loads(files["model.json"])
        if saved["format"] > FORMAT:
            raise DataError(f"{place} was saved by Markerlab {saved['markerlab']}. Upgrade to open it.")
        return _model(saved, skops.io.loads(files["estimator.skops"], trusted=TRUSTED))
    except DataError:
        raise
    except Exception as error:  # a damaged file can fail in any way
        raise DataError(
            f"{place} is not a whole Markerlab model ({error!r}). Copy its folder again."
        ) from error
