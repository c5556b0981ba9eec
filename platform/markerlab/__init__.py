"""Develop, compare and deploy diagnostic biomarker models across sites."""

import importlib
import os
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markerlab import methods, stats
    from markerlab.study.run import run

__version__ = "0.1.0"
__all__ = ["methods", "run", "stats"]
LOADED = time.time()

# These libraries call out, or record the environment, unless told not to before they are imported.
os.environ.update(
    DO_NOT_TRACK="true",
    GX_ANALYTICS_ENABLED="false",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    MLFLOW_RECORD_ENV_VARS_IN_MODEL_LOGGING="false",
    MLFLOW_SKIP_PIP_REQUIREMENTS_CHECK="true",
    MLFLOW_UV_AUTO_DETECT="false",
)


def __getattr__(name: str) -> Any:
    # Late imports keep `markerlab --help` quick.
    if name == "run":
        return importlib.import_module("markerlab.study.run").run
    if name in __all__:
        return importlib.import_module(f"markerlab.{name}")
    raise AttributeError(f"module 'markerlab' has no attribute {name!r}")
