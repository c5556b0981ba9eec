"""The demo's files: a simulated consortium with its contract and study."""

from importlib.resources import files
from pathlib import Path

from markerlab.cohort.simulate import simulate_consortium
from markerlab.csvfile import write_csv
from markerlab.errors import PlanError


def write_demo(folder: Path) -> Path:
    """Return the study's path. Files that are there already are kept, with the user's edits."""
    study = folder / "study.yaml"
    if study.exists() and not (folder / "north.csv").exists():
        raise PlanError(f"{folder} holds another study. Give the demo its own folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    for site, table in simulate_consortium().items():
        if not (path := folder / f"{site}.csv").exists():
            write_csv(table, path)
    for path in (folder / "contract.yaml", study):
        if not path.exists():
            path.write_bytes(files(__name__).joinpath(path.name).read_bytes())
    return study
