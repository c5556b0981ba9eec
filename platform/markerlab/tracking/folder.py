"""A model's files as an MLflow model folder. It holds no code: MLflow loads it through `pyfunc`."""

import tempfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from markerlab import __version__
from markerlab.errors import DataError

_LOADER = "markerlab.tracking.pyfunc"
_DATA = "markerlab"
_LIBRARIES = ("mlflow", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy", "skops")
_README = f"""This model needs Markerlab {__version__} or later, which is not on a public package index.
Install it from a clone or a wheel, with the library versions that the model was fitted with:

    pip install -r requirements.txt PATH_TO_MARKERLAB
    markerlab predict THIS_FOLDER patients.csv --out scores.csv
"""


def write_folder(files: Mapping[str, bytes], folder: Path) -> None:
    import mlflow.pyfunc

    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, _DATA)
        data.mkdir()
        for name, content in files.items():
            (data / name).write_bytes(content)
        # No signature: the contract checks inputs, and MLflow's check is slow and echoes cells.
        requirements = [f"{name}=={version(name)}" for name in _LIBRARIES]
        mlflow.pyfunc.save_model(str(folder), _LOADER, str(data), pip_requirements=requirements)
    (folder / "README.txt").write_text(_README)


def model_files(data: Path) -> dict[str, bytes]:
    return {
        path.name: path.read_bytes()
        for path in data.iterdir()
        if path.suffix in (".json", ".skops") and path.name[0] != "."
    }


def read_files(folder: Path) -> dict[str, bytes]:
    """Read without MLflow, which would import whatever module the folder names."""
    if not (data := folder / "data" / _DATA).is_dir():
        raise DataError(
            f"{folder} is not a Markerlab model. Name a folder like RESULTS/models/CONTRAST/METHOD."
        )
    return model_files(data)
