"""A picture by which to check the processing. It shows single spectra, so it stays beside the table."""

from itertools import islice
from pathlib import Path

from matplotlib.figure import Figure

from markerlab.arrays import Floats
from markerlab.cohort.spectra.batch import Batch
from markerlab.cohort.spectra.ions import Ions
from markerlab.cohort.spectra.peaks import corrected


def draw_check(batch: Batch, ions: Ions, values: Floats, path: Path) -> None:
    figure, shown = Figure(figsize=(12, 7), layout="constrained"), list(islice(batch, 12))
    whole, *close = figure.subplot_mosaic("aaa;bcd").values()
    curves = [corrected(spectrum, ions.processing) for spectrum in shown]
    style = "." if ions.processing.lists else "-"
    whole.plot(shown[0].mass, shown[0].intensity, style, color="0.6", linewidth=0.6, label="as read")
    whole.plot(*curves[0], style, linewidth=0.6, label="less the baseline")
    whole.plot(ions.masses, values[0], "x", markersize=4, label="ions")
    whole.set(title="The first spectrum", xlabel="m/z", ylabel="Intensity")
    whole.legend()
    by_height, tolerance = ions.masses[values.mean(axis=0).argsort()], ions.ppm / 1e6
    examples = {"Strongest": -1, "Median": len(by_height) // 2, "Weakest": 0}
    for axes, (title, place) in zip(close, examples.items(), strict=True):
        centre = by_height[place]
        axes.axvspan(centre * (1 - tolerance), centre * (1 + tolerance), color="0.9")
        for mass, height in curves:
            near = abs(mass / centre - 1) < 6 * tolerance
            axes.plot(mass[near], height[near], style, linewidth=0.7)
        axes.set(title=f"{title} ion, in {len(shown)} spectra", xlabel="m/z")
    figure.savefig(path, dpi=110)
