"""Spectra from mzML, mzXML, or a table with a column of m/z and one for each spectrum."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from markerlab.arrays import Floats
from markerlab.cohort.cells import parse_numbers
from markerlab.cohort.layout import Reading
from markerlab.cohort.limits import within
from markerlab.cohort.sheet import read_sheet
from markerlab.cohort.sheet.grid import TOP_ROWS
from markerlab.cohort.sheet.text import filled
from markerlab.errors import DataError

_MASS = ("m/z", "mz", "mass")


@dataclass(frozen=True)
class Spectrum:
    name: str
    mass: Floats
    intensity: Floats
    centroided: bool = False


def _xml(path: Path) -> dict[str, Spectrum]:
    from pyteomics import auxiliary, mzml, mzxml  # type: ignore[import-untyped]

    within(path, "bytes when unpacked", path.stat().st_size)
    # Left to itself, pyteomics downloads a vocabulary, which only gives types to parameters.
    # Its `mzml.read` ignores `cv`, so the classes are used.
    no_vocabulary: object = defaultdict(lambda: SimpleNamespace(name=None, relationship=()))
    read, own = (mzml.MzML, {"cv": no_vocabulary}) if path.suffix.lower() == ".mzml" else (mzxml.MzXML, {})
    try:
        with path.open("rb") as file:
            scans = list(read(file, read_schema=False, use_index=False, huge_tree=True, **own))
    except (SyntaxError, ValueError, zlib.error, auxiliary.PyteomicsError) as error:
        raise DataError(f"{path} is truncated or damaged ({error}). Export it again.") from error
    found = {}
    for scan in (scan for scan in scans if scan.get("ms level", scan.get("msLevel", 1)) == 1):
        name = f"{path}, spectrum '{scan['id']}'"
        mass, intensity = (np.array(scan.get(f"{key} array", ()), float) for key in ("m/z", "intensity"))
        if not len(mass) == len(intensity) == scan.get("defaultArrayLength", scan.get("peaksCount")):
            raise DataError(f"{name} is truncated: it lacks points that it declares. Export it again.")
        centroided = "centroid spectrum" in scan or bool(scan.get("centroided"))
        found[str(scan["id"])] = Spectrum(name, mass, intensity, centroided)
    return found


def _table(path: Path) -> dict[str, Spectrum]:
    sheet = read_sheet(path, Reading(numbered=""))
    columns = {name: cells for name in sheet.header if filled(cells := sheet.cells([name])).any()}
    if (first := next(iter(columns.values()), None)) is None:
        return {}
    worded = np.isnan(parse_numbers(first[:TOP_ROWS], (), sheet.decimal)[0])
    title = worded & (sum(filled(cells[:TOP_ROWS]) for cells in columns.values()) < 2)
    start = int(title.argmin())
    names = [cells[start].as_py() for cells in columns.values()] if worded[start] else list(columns)
    if len(set(names)) < len(names):
        raise DataError(f"{path}: two columns have the same name. Give each its own.")
    values = {
        name: parse_numbers(cells[start + int(worded[start]) :], (), sheet.decimal)[0]
        for name, cells in zip(names, columns.values(), strict=True)
    }
    mass = values.pop(next((name for name in names if name.lower() in _MASS), names[0]))
    return {name: Spectrum(f"{path}, column '{name}'", mass, height) for name, height in values.items()}


def read_spectra(path: Path) -> dict[str, Spectrum]:
    """By scan id or column name."""
    if not (found := _xml(path) if path.suffix.lower() in (".mzml", ".mzxml") else _table(path)):
        raise DataError(f"{path} is empty: it holds no MS1 spectrum. Export it again.")
    return found
