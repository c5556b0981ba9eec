import pandas as pd

import markerlab
from tests.cohorts import cli, simulated, write_study


def test_predict_fails_if_it_scores_nobody_and_tells_of_scores_with_gaps(scheduler):
    markerlab.run(write_study(simulated()), scheduler=scheduler)
    frame = simulated(6, seed=1)
    frame.assign(m0=None).to_csv("gaps.csv", index=False)
    frame.assign(**dict.fromkeys(frame.filter(regex="^m"))).to_csv("blank.csv", index=False)
    gaps, blank = (
        cli("predict", "trial/1", f"{n}.csv", "--out", f"{n}_scores.csv") for n in ("gaps", "blank")
    )
    assert gaps.status == 0 and "missing inputs: 6." in gaps.text
    assert blank.status == 1 and "blank.csv: no subject has the inputs" in blank.text
    assert pd.read_csv("blank_scores.csv")["note"].str.startswith("missing 5 of 5 inputs: m0").all()
    refused = cli("validate", "trial/1", "gaps.csv", "--out", "summary.json")
    assert refused.status == 1 and "entirely empty" in refused.text and refused.text.count("Error:") == 1
