"""Write a simulated cohort of the shape of Lee et al.'s, whose own data are not public.

The effects are planted here, so results on it say nothing about serum or colorectal cancer.
"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent / "simulated"
GROUPS = {"control": 295, "CRC": 420, "BRC": 161, "NHL": 66, "GC": 141, "OVC": 25, "TA": 19}
IONS, REPLICATES, PLANTED = 10_000, 5, 40


def intensities(rng, group):
    """Log-normal, with ten shared factors, a gain per spectrum and 20% noise between replicates.

    Of the strongest tenth of the ions, 40 shift in any cancer and 40 more in each kind. An adenoma (TA) has
    half of the shifts of colorectal cancer (CRC).
    """
    level = rng.normal(5, 1.2, IONS)
    logs = rng.normal(size=(len(group), IONS))
    logs += rng.normal(size=(len(group), 10)) @ rng.normal(0, 0.15, (10, IONS))
    strong = rng.permutation(np.argsort(level)[-IONS // 10 :])
    sizes = {kind: 1.0 * (group == kind) for kind in ("CRC", "BRC", "NHL", "GC", "OVC")}
    sizes["any"] = sum(sizes.values())
    for number, (kind, size) in enumerate(sizes.items()):
        size = size + 0.5 * (group == "TA") * (kind in ("CRC", "any"))
        logs[:, strong[number * PLANTED : (number + 1) * PLANTED]] += np.outer(
            size, np.resize([1, -1], PLANTED)
        )
    X = np.repeat(level + 0.3 * logs, REPLICATES, axis=0)
    for spectrum in X:
        spectrum[:] = np.exp(spectrum + rng.normal(0, 0.2, IONS) + rng.normal(0, 0.3)).round()
    return X


def lee(rng):
    group = np.repeat(list(GROUPS), list(GROUPS.values()))
    X = intensities(rng, group)
    subjects = pd.DataFrame(
        {
            "subject": [f"S{n:04}" for n in range(len(group))],
            "group": group,
            "stage": np.where(group == "CRC", rng.choice(["I", "II", "III", "IV"], len(group)), ""),
        }
    )
    names = [f"mz{mass:.4f}_100ppm" for mass in np.geomspace(100, 2500, IONS)]
    return subjects.loc[subjects.index.repeat(REPLICATES)].reset_index(drop=True), X, names


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    rows, X, names = lee(np.random.default_rng(1))
    rows.join(pd.DataFrame(X.astype(np.int32), columns=names)).to_parquet(FOLDER / "lee.parquet", index=False)
    print(f"Wrote {FOLDER / 'lee.parquet'}")
