"""A simulated four-site nodule consortium. No real person is in it."""

import numpy as np
import pandas as pd
from scipy.special import expit

# Subjects, and the shift in log odds that each site's referral pattern brings.
SITES = {"north": (170, 0.4), "south": (130, -0.3), "east": (110, 0.0), "west": (140, -0.5)}
EFFECTS = (0.9, -0.7, 0.6, 0.4, *[0.0] * 16)


def simulate_consortium(seed: int = 1) -> dict[str, pd.DataFrame]:
    """Clinical risk factors and 20 markers, of which the first four carry signal."""
    rng = np.random.default_rng(seed)
    sites = {}
    for site, (n, shift) in SITES.items():
        age = rng.normal(64, 9, n).clip(35, 90).round()
        diameter = rng.lognormal(2.6, 0.4, n).clip(4, 30).round(1)
        smoker, history, spiculation, upper = (rng.random((n, 4)) < [0.7, 0.15, 0.3, 0.5]).T.astype(int)
        markers = rng.normal(size=(n, len(EFFECTS)))
        clinical = 0.03 * age + 0.1 * diameter + 0.6 * smoker + history + 0.9 * spiculation + 0.5 * upper
        cancer = rng.random(n) < expit(clinical - 4.6 + markers @ EFFECTS + shift)
        measured = np.exp(1 + 0.5 * (markers + rng.normal(0, 0.2, len(EFFECTS)))).round(3)
        measured[rng.random(measured.shape) < 0.02] = np.nan
        sites[site] = pd.DataFrame(
            {
                "subject": [f"SIM-{site[0].upper()}{number:03}" for number in range(1, n + 1)],
                "diagnosis": np.where(cancer, "cancer", "benign"),
                "age": age,
                "smoker": smoker,
                "cancer_history": history,
                "diameter_mm": diameter,
                "spiculation": spiculation,
                "upper_lobe": upper,
                **{f"marker_{number + 1:02}": values for number, values in enumerate(measured.T)},
            }
        )
    return sites
