"""Scores for new rows, as `predict` and a loaded MLflow model give them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from markerlab.cohort.inputs import Inputs, open_inputs, read_inputs
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.source import Source
from markerlab.errors import listing
from markerlab.model.model import Model


@dataclass(frozen=True)
class Answers:
    """`table` has a row per subject, in input order. `refusals` tells of those that break the contract."""

    table: pd.DataFrame
    refusals: list[str]


def _notes(model: Model, inputs: Inputs) -> list[str]:
    table, subject = inputs.table, inputs.origin.index
    notes: dict[int, dict[str, None]] = {}
    gaps, names = np.isnan(table.values), np.array(table.names)
    for row in np.flatnonzero(gaps.any(axis=1)):
        notes.setdefault(subject[row], {})[f"missing: {listing(names[gaps[row]], 5)}"] = None
    for remark, rows in model.remarks(table).items():
        for index in subject[rows]:
            notes.setdefault(index, {})[remark] = None
    notes |= {index: dict.fromkeys(faults) for index, faults in inputs.faults.items()}
    return ["; ".join(notes.get(index, ())) for index in range(len(inputs.origin.first))]


def predict(model: Model, sheet: Sheet) -> Answers:
    inputs = read_inputs(sheet, model.contract, model.inputs)
    score = model.score(inputs.table, inputs.origin)
    score[list(inputs.faults)] = np.nan
    risk = model.risk(score)
    columns: dict[str, object] = {}
    if inputs.subjects is not None:
        columns["subject"] = inputs.subjects
        if len(set(inputs.subjects)) < len(score):  # sites share an id, so the id alone says too little
            columns["site"] = np.array(inputs.sites)[inputs.origin.site[inputs.origin.first]]
    columns |= {
        "score": score,
        "risk": risk,
        "positive": pd.arrays.IntegerArray((score > model.cutoff).astype(np.int64), np.isnan(score)),
        "band": model.band(risk),
        "note": _notes(model, inputs),
    }
    return Answers(pd.DataFrame(columns), [f"{sheet.name}, {faults[0]}" for faults in inputs.faults.values()])


def predict_file(model: Model, path: Path) -> Answers:
    return predict(model, open_inputs(Source(path), model.contract, model.inputs, model.trained_on.sites))
