"""Write a simulated cohort of the size of Hart et al. 2018, with the margins of their Table 1.

Controls are drawn from a population in which illness follows age and smoking. Cases are drawn from the same
population, weighted by exp(terms . slopes), with the slopes that give the paper's margins for cases. The true
log odds are therefore known, and are written as `true_score`. The results say nothing about lung cancer.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize
from scipy.special import expit, logsumexp, softmax

FOLDER = Path(__file__).parent / "simulated"
CASES, CONTROLS = 648, 488_418
PERIODS = ["1997-2000", "2001-2005", "2006-2010", "2011-2015"]  # dealt at random, to stand for sites
# Among cases, among controls; then log odds ratios, chosen here, for an SD of age and for smoking.
SHARES = {
    "smoker": (0.838, 0.418, 0.2, 0),
    "female": (0.538, 0.549, 0.1, -0.5),
    "emphysema": (0.241, 0.0153, 1.0, 2.0),
    "asthma": (0.188, 0.112, -0.1, 0.2),
    "diabetes": (0.174, 0.0792, 0.8, 0.1),
    "stroke": (0.0957, 0.0255, 1.0, 0.4),
    "hypertension": (0.51, 0.32, 1.0, 0.1),  # NHIS 2017's, since Table 1 repeats the row for asthma
    "hispanic": (0.071, 0.167, -0.4, -0.6),
}
RACES = {
    "white": (0.824, 0.773),
    "black": (0.142, 0.153),
    "asian": (0.0139, 0.0496),
    "native": (0.00309, 0.00868),
    "multiple": (0.017, 0.0155),
}
CASE_MEANS = {"age": 65.6, "body_mass_index": 25.8, "heart_disease": 0.13, "exercise": 0.38}
CASE_AGE_SD = 11.8


def chance(share, log_odds):
    """Each person's, such that the mean is `share`."""
    return expit(log_odds + brentq(lambda base: expit(base + log_odds[:50_000]).mean() - share, -20, 20))


def population(rng, n):
    people = {"age": (18 + 67 * rng.beta(1.06, 1.468, n)).round()}
    older = (people["age"] - 46.1) / 17.6
    for name, (_, share, by_age, by_smoking) in SHARES.items():
        people[name] = 1 * (
            rng.random(n) < chance(share, by_age * older + by_smoking * people.get("smoker", 0))
        )
    frailty = older + 0.4 * people["smoker"] + 0.8 * people["hypertension"] + rng.normal(0, 1.6, n)
    people["heart_disease"] = rng.binomial(4, chance(0.04, frailty)) / 4
    people["body_mass_index"] = rng.lognormal(3.2833, 0.2172, n).clip(10, 99.95).round(2)
    weekly = 1.6 * np.exp(-0.35 * older) / np.exp(-0.35 * older).mean()
    people["exercise"] = rng.negative_binomial(0.42, 0.42 / (0.42 + weekly)).clip(0, 28)
    shares = np.array([among_controls for _, among_controls in RACES.values()])
    people["race"] = pd.Categorical.from_codes(
        rng.choice(len(RACES), n, p=shares / shares.sum()), list(RACES)
    )
    return pd.DataFrame(people)


def terms(people):
    """Each has a mean of zero among cases with the paper's margins."""
    means = CASE_MEANS | {name: row[0] for name, row in SHARES.items()}
    races = [(people["race"] == race) - shares[0] for race, shares in list(RACES.items())[1:]]
    spread = (people["age"] - CASE_MEANS["age"]) ** 2 - CASE_AGE_SD**2
    return np.column_stack([*(people[name] - mean for name, mean in means.items()), *races, spread])


def survey(rng):
    people = population(rng, 2 * CONTROLS)
    values = terms(people)
    values /= values.std(axis=0)
    pool = values[CONTROLS:]
    slopes = minimize(
        lambda slopes: (logsumexp(pool @ slopes), softmax(pool @ slopes) @ pool),
        np.zeros(pool.shape[1]),
        jac=True,
    ).x
    cases = CONTROLS + rng.choice(len(pool), CASES, replace=False, p=softmax(pool @ slopes))
    rows = rng.permutation(np.r_[np.arange(CONTROLS), cases])
    return people.iloc[rows].assign(
        period=rng.choice(PERIODS, len(rows)),
        true_score=values[rows] @ slopes,
        lung_cancer=1 * (rows >= CONTROLS),
    )


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    survey(np.random.default_rng(1)).to_csv(path := FOLDER / "hart.csv", index=False, float_format="%.5g")
    print(f"Wrote {path}")
