"""The spectra that a sample sheet lists. Each thread holds one file at a time."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from markerlab.arrays import Floats
from markerlab.cohort.parsing import THREADS
from markerlab.cohort.sheet import read_sheet
from markerlab.cohort.spectra.ions import Ions, Processing
from markerlab.cohort.spectra.peaks import align, corrected, heights, pick
from markerlab.cohort.spectra.reading import Spectrum, read_spectra
from markerlab.errors import DataError, suggest

MIN_PPM = 100
Answer = TypeVar("Answer")


class Batch:
    def __init__(self, path: Path, table: Path | None = None) -> None:
        sheet = read_sheet(path, expected=["file", "spectrum"])
        if not len(sheet.rows) or not (table or "file" in sheet):
            raise DataError(f"{path} lists no spectrum. Give it rows and a column `file`, or add --spectra.")
        self.rows = pd.DataFrame({name: sheet.cells([name]).to_pylist() for name in sheet.header})
        key = "spectrum" if "spectrum" in sheet else table and sheet.header[0]
        names = sheet.cells([key]).to_pylist() if key else [""] * len(self.rows)
        files = (
            [table] * len(names) if table else [path.parent / f for f in sheet.cells(["file"]).to_pylist()]
        )
        self._listed: dict[tuple[Path, str], str] = {}
        for row, entry in zip(sheet.rows, zip(files, names, strict=True), strict=True):
            if entry in self._listed or not entry[0].is_file():
                fault = "repeats an earlier row's spectrum" if entry in self._listed else "is not a file"
                raise DataError(f"{path}, row {row}: {entry[0]} {fault}. Correct the row.")
            self._listed[entry] = f"{path}, row {row}"

    def signed_numbers(self) -> dict[str, "pd.Series[float]"]:
        """The sheet's columns of numbers such as -1, which as text would be escaped like formulas."""
        return {
            str(name): pd.to_numeric(cells)
            for name, cells in self.rows.items()
            if cells.str.startswith("-").any() and cells.str.fullmatch(r"(-?\d+(\.\d+)?)?").all()
        }

    def _read(self, file: Path, names: Sequence[str]) -> Iterator[Spectrum]:
        held = read_spectra(file)
        for name in names:
            if name not in held and (name or len(held) > 1):
                place = self._listed[file, name]
                raise DataError(f"{place}: {file} has no spectrum '{name}'. {suggest(name, held)}")
            yield held[name] if name else next(iter(held.values()))

    def _by_file(self) -> Iterator[Iterator[Spectrum]]:
        for file, entries in groupby(self._listed, lambda entry: entry[0]):
            yield self._read(file, [name for _, name in entries])

    def __iter__(self) -> Iterator[Spectrum]:
        return chain.from_iterable(self._by_file())

    def _each(self, work: Callable[[Spectrum], Answer]) -> list[Answer]:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(chain.from_iterable(pool.map(lambda own: list(map(work, own)), self._by_file())))

    def define(
        self, how: Processing, ppm: int | None, snr: float, share: float, most: int, span: tuple[float, float]
    ) -> Ions:
        """The commonest ions. The default tolerance is the peaks' half-width, or 100 ppm if that is more."""

        def peaks_of(spectrum: Spectrum) -> tuple[Floats, float]:
            mass, height = corrected(spectrum, how)
            found, width = (mass[height > 0], 0.0) if how.lists else pick(mass, height, snr)
            if not len(found := found[(found >= span[0]) & (found <= span[1])]):
                raise DataError(f"{spectrum.name} is empty: it has no peak. Lower --snr, or remove its row.")
            return np.sort(found), width

        lists, widths = zip(*self._each(peaks_of), strict=True)
        ppm = ppm or min(max(int(float(f"{np.median(widths):.2g}")), MIN_PPM), 50_000)
        masses, shares = align(lists, ppm)
        if not len(kept := np.argsort(-shares, kind="stable")[: min((shares >= share).sum(), most)]):
            raise DataError("No peak is in enough spectra. Raise --ppm, or lower --min-share.")
        return Ions(np.unique(masses[kept]), ppm, how)

    def measure(self, ions: Ions) -> Floats:
        return np.array(self._each(lambda spectrum: heights(spectrum, ions)))
