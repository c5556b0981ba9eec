"""Write simulated cohorts of the shapes of Rai's and Phillips's studies, whose own data are not public.

The effects are planted here, so results on these cohorts say nothing about breath or lung cancer.
"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent / "simulated"


def vocs(rng, effects, correlation):
    """Log-normal concentrations that share a factor. `effects` are in SDs of the logarithm."""
    shared, own = rng.normal(size=(len(effects), 1)), rng.normal(size=effects.shape)
    logs = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own + effects
    values = np.exp(0.5 * logs + rng.normal(size=effects.shape[1]))
    return pd.DataFrame(values, columns=[f"voc{n}" for n in range(1, effects.shape[1] + 1)])


def rai(rng):
    """voc1 to voc7 rise in cancer; of these, voc1 to voc4 rise half as much with a benign nodule."""
    group = np.repeat(["control", "benign", "cancer"], [193, 65, 156])
    effects = np.zeros((len(group), 27))
    effects[group == "cancer", :4], effects[group == "benign", :4] = 1.6, 0.8
    effects[group == "cancer", 4:7] = 0.8
    return pd.DataFrame({"group": group}).join(vocs(rng, effects, 0.2))


def phillips(rng):
    """Breath less room air. voc1 to voc30 rise or fall in cancer, whatever the stage or smoking."""
    cancer = np.repeat([0, 1], [211, 193])
    effects = np.zeros((len(cancer), 3000))
    effects[cancer == 1, :30] = np.linspace(0.6, 0.3, 30) * np.resize([1, -1], 30)
    breath = vocs(rng, effects, 0.05)
    gradients = breath - breath.median().to_numpy() * rng.lognormal(-0.5, 0.3, breath.shape)
    subjects = {
        "group": np.where(cancer, "cancer", "control"),
        "stage": np.where(cancer, rng.choice(["I", "II", "III", "IV"], len(cancer)), ""),
        "smoking": rng.choice(["current", "former"], len(cancer)),
    }
    return pd.DataFrame(subjects).join(gradients)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for cohort in (rai, phillips):
        path = FOLDER / f"{cohort.__name__}.csv"
        cohort(np.random.default_rng(1)).to_csv(path, index=False, float_format="%.5g")
        print(f"Wrote {path}")
