"""A model as files that hold no code: `model.json`, and the estimator in skops format."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from markerlab import __version__
from markerlab.cohort.contract import Contract
from markerlab.errors import DataError, FitError, listing
from markerlab.fingerprint import fingerprint
from markerlab.methods.declaration import Method
from markerlab.model.calibration import Calibration
from markerlab.model.encoding import Encoder
from markerlab.model.model import Model, TrainedOn
from markerlab.model.preprocessing import Preprocessor

FORMAT = 1
_STEPS = {"logged": int, "floor": float, "fill": float, "centre": float, "factor": float}


def _known() -> dict[str, Method]:
    from markerlab.methods import METHODS, panel

    return METHODS | {panel.PANEL.name: panel.PANEL}


def _trusted() -> list[str]:
    """Fixed here, and never read from a model folder, so that a folder cannot vouch for itself."""
    return sorted(
        name
        for method in _known().values()
        for name in (f"{method.estimator.__module__}.{method.estimator.__name__}", *method.trusted)
    )


def pack(model: Model) -> dict[str, bytes]:
    """The model's files by name. Raises FitError if only pickle could save it."""
    import skops.io  # slow to import, and only final fits need it

    try:
        estimator = skops.io.dumps(model.estimator)
        foreign = sorted(set(skops.io.get_untrusted_types(data=estimator)) - set(_trusted()))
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
        "shift": model.shift,
        "bands": model.bands,
        "members": list(model.members),
        "trained_on": asdict(model.trained_on),
        "contract": model.contract.model_dump(mode="json", exclude_defaults=True),
        "inputs": steps.encoder.inputs,
        "levels": steps.encoder.seen,
        "shares": steps.encoder.shares,
        "preprocessing": {step: getattr(steps, step).tolist() for step in _STEPS},
    }
    files = {"model.json": json.dumps(description, indent=1).encode(), "estimator.skops": estimator}
    for number, member in enumerate(model.members.values(), 1):
        files |= {f"{number}.{name}": content for name, content in pack(member).items()}
    return files


def checksum(files: Mapping[str, bytes]) -> str:
    return fingerprint({name: hashlib.sha256(content).hexdigest() for name, content in files.items()})


def _model(saved: dict[str, Any], estimator: Any, members: dict[str, Model]) -> Model:
    seen = {name: tuple(levels) for name, levels in saved["levels"].items()}
    encoder = Encoder(tuple(saved["inputs"]), seen, saved["shares"])
    steps: dict[str, Any] = {
        step: np.array(saved["preprocessing"][step], kind) for step, kind in _STEPS.items()
    }
    method = _known().get(saved["method"]) or Method(saved["method"], type(estimator), "")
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
        TypeAdapter(TrainedOn).validate_python(saved["trained_on"]),
        members,
        saved["shift"],
        saved["bands"] and tuple(saved["bands"]),
    )


def unpack(files: Mapping[str, bytes], place: str, prefix: str = "") -> Model:
    import skops.io

    try:
        saved = json.loads(files[f"{prefix}model.json"])
        if saved["format"] > FORMAT:
            raise DataError(f"{place} was saved by Markerlab {saved['markerlab']}. Upgrade to open it.")
        members = {
            label: unpack(files, place, f"{prefix}{n}.") for n, label in enumerate(saved["members"], 1)
        }
        return _model(saved, skops.io.loads(files[f"{prefix}estimator.skops"], trusted=_trusted()), members)
    except DataError:
        raise
    except Exception as error:  # a damaged file can fail in any way
        raise DataError(
            f"{place} is not a whole Markerlab model ({error!r}). Copy its folder again."
        ) from error
