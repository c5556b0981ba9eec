"""Scores for new rows, as `predict` and a loaded MLflow model give them."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from markerlab.arrays import Texts
from markerlab.cohort.inputs import Inputs, open_inputs, read_inputs
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.source import Source
from markerlab.errors import listing
from markerlab.model.model import Model


@dataclass(frozen=True)
class Answers:
    """`columns` have an entry per subject, in input order. `refusals` tells of breaches of the contract."""

    columns: dict[str, Any]
    refusals: list[str]

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns).astype({"positive": "Int64"})


def _gap_note(absent: Texts, inputs: int) -> str:
    """A row without any input adds nothing to a score, so it cannot make one unreliable."""
    warning = "unreliable, " if inputs / 2 < len(absent) < inputs else ""
    return f"{warning}missing {len(absent):,} of {inputs:,} inputs: {listing(absent, 5)}"


def _notes(model: Model, inputs: Inputs) -> Texts:
    table, subject = inputs.table, inputs.origin.index
    notes: dict[int, dict[str, None]] = {}
    gaps, names = np.isnan(table.values), np.array(table.names)
    holed = np.flatnonzero(gaps.any(axis=1))
    note = cache(lambda pattern: _gap_note(names[np.frombuffer(pattern, bool)], len(names)))
    for index, row in zip(subject[holed].tolist(), gaps[holed], strict=True):
        notes.setdefault(index, {})[note(row.tobytes())] = None
    for remark, rows in model.remarks(table).items():
        for index in subject[rows]:
            notes.setdefault(index, {})[remark] = None
    notes |= {index: dict.fromkeys(faults) for index, faults in inputs.faults.items()}
    written = np.full(len(inputs.origin.first), "", dtype=object)
    written[list(notes)] = ["; ".join(own) for own in notes.values()]
    return written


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
        "positive": np.array([0, 1, None])[(score > model.cutoff) + 2 * np.isnan(score)],
        "band": model.band(risk),
        "note": _notes(model, inputs),
    }
    return Answers(columns, [f"{sheet.name}, {faults[0]}" for faults in inputs.faults.values()])


def predict_file(model: Model, path: Path) -> Answers:
    return predict(model, open_inputs(Source(path), model.contract, model.inputs, model.trained_on.sites))
