"""Write a simulated cohort of the shape of Kammer's, with the blood marker and the records of care.

The effects are planted here, so results on this cohort say nothing about lung nodules.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

FOLDER = Path(__file__).parent / "simulated"
SITES = {"A": 680, "B": 396, "C": 396, "D": 352}  # four times the paper's
SIGNATURE = {
    "original_shape_Sphericity": -0.8,
    "original_glcm_JointEntropy": 0.7,
    "original_firstorder_Mean": 0.5,
}
PROCEDURES = {"pet": 0.4, "bronchoscopy": 0.5, "surgery": 0.17, "needle": 0.11}


def nodules(rng, sites=SITES):
    """The log odds are -1.2 + 3 Mayo + 1.2 ln CYFRA + the signature. A fifth are segmented twice."""
    site = np.repeat(list(sites), list(sites.values()))
    n = len(site)
    factors = {"smoker": 0.85, "cancer_history": 0.25, "spiculation": 0.3, "upper_lobe": 0.6}
    frame = pd.DataFrame(
        {
            "id": np.arange(n) + 1,
            "site": site,
            "age": rng.normal(66, 8, n).clip(40, 90).round(),
            "diameter_mm": rng.lognormal(2.65, 0.4, n).clip(6, 30).round(),
            **{name: rng.binomial(1, share, n) for name, share in factors.items()},
        }
    )
    mayo = expit(-6.8272 + frame.iloc[:, 2:] @ [0.0391, 0.1274, 0.7917, 1.3388, 1.0407, 0.7838])
    frame["cyfra"] = rng.lognormal(0, 0.9, n)
    names = [*SIGNATURE, *(f"original_glrlm_Noise{number}" for number in range(1, 16))]
    image = pd.DataFrame(rng.normal(size=(n, len(names))), columns=names)
    planted = expit(
        -1.2 + 3 * mayo + 1.2 * np.log(frame["cyfra"]) + image[list(SIGNATURE)] @ pd.Series(SIGNATURE)
    )
    frame["cancer"], frame["planted_risk"] = rng.binomial(1, planted), planted

    care = pd.DataFrame({name: rng.binomial(1, share, n) for name, share in PROCEDURES.items()})
    care["follow_up_ct"] = rng.poisson(0.7, n)
    care["days_to_diagnosis"] = np.where(frame["cancer"], rng.lognormal(np.log(60), 0.9, n).round(), np.nan)
    frame = frame.join(care[np.isin(site, ["A", "D"])])

    rows = np.sort(np.r_[np.arange(n), np.arange(0, n, 5)])
    image = image.iloc[rows] + rng.normal(0, 0.1, (len(rows), len(names)))
    image["original_glcm_SumEntropy"] = image["original_glcm_JointEntropy"] + rng.normal(0, 0.2, len(rows))
    image["original_shape_Unsteady"] = image["original_shape_Sphericity"] + rng.normal(0, 1.2, len(rows))
    image["diagnostics_Versions_PyRadiomics"] = "simulated"
    return pd.concat([part.reset_index(drop=True) for part in (frame.iloc[rows], image)], axis=1)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    nodules(np.random.default_rng(1)).to_csv(FOLDER / "kammer.csv", index=False, float_format="%.5g")
    print(f"Wrote {FOLDER / 'kammer.csv'}")
