"""Spectra from mzML, mzXML, or a table whose first column is m/z and whose others are spectra."""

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
from markerlab.errors import DataError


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
    columns = [sheet.cells([column]) for column in sheet.header]
    headed = int(np.isnan(parse_numbers(columns[0][:1], (), sheet.decimal)[0][0]))
    names = [cells[0].as_py() for cells in columns] if headed else list(sheet.header)
    if len(set(names)) < len(names):
        raise DataError(f"{path}: two columns have the same name. Give each its own.")
    mass, *intensities = (parse_numbers(cells[headed:], (), sheet.decimal)[0] for cells in columns)
    return {
        name: Spectrum(f"{path}, column '{name}'", mass, intensity)
        for name, intensity in zip(names[1:], intensities, strict=True)
    }


def read_spectra(path: Path) -> dict[str, Spectrum]:
    """By scan id or column name."""
    if not (found := _xml(path) if path.suffix.lower() in (".mzml", ".mzxml") else _table(path)):
        raise DataError(f"{path} is empty: it holds no MS1 spectrum. Export it again.")
    return found
