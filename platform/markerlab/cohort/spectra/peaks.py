"""Baseline removal, peak picking, alignment, and the height of each ion."""

from collections.abc import Sequence

import numpy as np
from scipy import signal
from scipy.special import ndtri

from markerlab.arrays import Floats
from markerlab.cohort.spectra.ions import Ions, Processing
from markerlab.cohort.spectra.reading import Spectrum
from markerlab.errors import DataError

NOISE_POINTS = 2000
BINS = 4  # to a tolerance


def corrected(spectrum: Spectrum, how: Processing) -> tuple[Floats, Floats]:
    """Masses from 1 up, with their intensities after Savitzky-Golay smoothing and SNIP."""
    from pybaselines.smooth import snip  # type: ignore[import-untyped]

    name, mass, height = spectrum.name, spectrum.mass, spectrum.intensity
    if (bad := ~np.isfinite(mass + height)).any():
        raise DataError(f"{name} is truncated or damaged: point {bad.argmax() + 1} is no number. Correct it.")
    order = np.argsort(mass, kind="stable")[(mass < 1).sum() :]
    mass, height = mass[order], height[order]
    if not height.any():
        raise DataError(f"{name} is empty: it has no intensity. Export it again, or remove its row.")
    if how.lists:
        return mass, height
    if spectrum.centroided or len(mass) <= 2 * max(how.baseline, how.smooth) + 2:
        raise DataError(f"{name} is truncated, or a peak list. Export it again, or add --peak-lists.")
    if how.smooth:
        height = signal.savgol_filter(height, 2 * how.smooth + 1, 2)
    return mass, height - snip(height, how.baseline, decreasing=True)[0] if how.baseline else height


def pick(mass: Floats, height: Floats, snr: float) -> tuple[Floats, float]:
    """Centres of the peaks that stand clear of the local noise, and their median half-width in ppm."""
    blocks = np.array_split(height, max(len(height) // NOISE_POINTS, 1))
    # The median absolute deviation, scaled to a normal SD. SciPy's is slow to call for each block.
    figures = [(mid := np.median(block), snr * np.median(abs(block - mid)) / ndtri(0.75)) for block in blocks]
    level, noise = np.repeat(figures, [len(block) for block in blocks], axis=0).T
    _, found = signal.find_peaks(height, height=level + noise, prominence=noise, width=0)
    left, right = (np.interp(found[side], np.arange(len(mass)), mass) for side in ("left_ips", "right_ips"))
    return (left + right) / 2, float(np.median((right - left) / (right + left)) * 1e6) if len(left) else 0


def align(lists: Sequence[Floats], ppm: int) -> tuple[Floats, Floats]:
    """Masses where peaks are densest, two tolerances apart; and the share of spectra with a peak at each."""
    density = np.zeros(int(np.log(max(one.max() for one in lists)) * 1e6 / ppm * BINS) + 4 * BINS)
    places = [np.log(one) * 1e6 / ppm * BINS + BINS for one in lists]
    for place in places:
        density[place.astype(int)] += 1
    density = np.convolve(density, np.bartlett(2 * BINS + 1), "same")
    centres = signal.find_peaks(density, distance=2 * BINS)[0] + 0.5
    total, count = np.zeros((2, len(centres)))
    for masses, place in zip(lists, places, strict=True):
        nearest = np.searchsorted((place[1:] + place[:-1]) / 2, centres)
        near = abs(place[nearest] - centres) <= BINS
        total, count = total + near * masses[nearest], count + near
    return (total[count > 0] / count[count > 0]).round(4), count[count > 0] / len(lists)


def heights(spectrum: Spectrum, ions: Ions) -> Floats:
    """The greatest intensity within the tolerance of each ion. No ion's depends on another ion."""
    mass, height = corrected(spectrum, ions.processing)
    low, high = ions.masses * (1 - ions.ppm / 1e6), ions.masses * (1 + ions.ppm / 1e6)
    if not ions.processing.lists and (high[0] < mass[0] or low[-1] > mass[-1]):
        raise DataError(
            f"{spectrum.name} is truncated: it covers m/z {mass[0]:g} to {mass[-1]:g}, and the ions run from "
            f"{ions.masses[0]:g} to {ions.masses[-1]:g}. Export it again, or set --min-mass and --max-mass."
        )
    edges = np.c_[np.searchsorted(mass, low), np.searchsorted(mass, high, "right")]
    top = np.maximum.reduceat(np.r_[height, 0], edges.ravel())[::2]
    otherwise = 0 if ions.processing.lists else np.interp(ions.masses, mass, height)
    return np.asarray(np.where(edges[:, 1] > edges[:, 0], top, otherwise).clip(0))
