"""The exported workbook, worked by an independent spreadsheet engine."""

from dataclasses import replace
from pathlib import Path

import ironcalc
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import markerlab
from markerlab.cli.exports import calculator, scorecard
from markerlab.errors import PlanError
from markerlab.methods import METHODS
from markerlab.model.fitting import fit_model
from markerlab.model.recipe import Recipe
from markerlab.report.scorecard import write_scorecard
from tests.cohorts import as_sample, figure, simulated, write_study


def test_the_formulas_give_the_models_score_risk_and_result():
    frame = simulated(60, 3, effect=1.5)
    frame = frame.assign(m0=np.exp(frame["m0"]), m1=-frame["m1"] - 5, m2=frame["m2"] + frame["y"])
    frame.loc[::4, "m1"] = np.nan
    frame.loc[1::4, "m2"] = np.nan
    frame["m2"] -= 5  # so that a blank read as zero would pass its cutoff
    sample = as_sample(frame)
    sample = replace(sample, table=replace(sample.table, names=("m0", "=1+1", "{=2+2}")))
    recipe = Recipe(METHODS["wda"], sample.table.names, log=("m0",), prevalence=0.1)
    model = fit_model(recipe, sample, 0).model
    write_scorecard(model, Path("wda.xlsx"))

    book = ironcalc.load_from_xlsx("wda.xlsx", "en", "UTC")
    columns = {book.get_cell_value(0, 5, column): column for column in (5, 6, 7)}
    assert set(columns) == set(sample.table.names)
    for name, column in columns.items():
        for row, value in enumerate(sample.table.column(name), 6):
            if not np.isnan(value):
                book.update_cell_with_number(0, row, column, value)
    book.update_cell_with_text(0, 67, 5, "n.d.")
    book.evaluate()
    score, risk, positive = (
        [book.get_cell_value(0, row, column) for row in range(6, 68)] for column in (2, 3, 4)
    )
    expected = model.score(sample.table, sample.origin)
    assert score[:60] == approx(expected)
    assert risk[:60] == approx(model.risk(expected))
    assert positive[:60] == (expected > model.cutoff).tolist()
    assert score[60:] == ["", "#VALUE!"]


def test_another_kind_of_model_is_refused():
    sample = as_sample(simulated())
    with pytest.raises(PlanError, match="Name a wda model"):
        write_scorecard(
            fit_model(Recipe(METHODS["linear"], sample.table.names), sample, 0).model, Path("a.xlsx")
        )


def test_a_studys_model_exports_and_its_optimistic_figure_stays_out_of_the_metrics(scheduler):
    analyses = {"paper_protocol": {"folds": 3, "repeats": 1}}
    study = write_study(simulated(90, 100, effect=0.5), methods={"wda": {}}, analyses=analyses)
    result = markerlab.run(study, "out", scheduler=scheduler)
    honest, optimistic = pd.read_csv("out/tables/paper_protocol.csv")["auc"]
    assert figure(result, "wda", "cv")["estimate"] == approx(honest) and optimistic > honest + 0.1
    assert not np.isclose(result.metrics["estimate"], optimistic).any()

    scorecard("out/models/main/wda", Path("wda.xlsx"))
    sheet, table = (
        pd.read_excel("wda.xlsx", header=None, engine="openpyxl"),
        pd.read_csv("out/tables/scorecard.csv"),
    )
    assert sheet.iloc[4, 4:].tolist() == table["feature"].tolist()
    assert approx(table[["sign", "cutoff", "weight"]].to_numpy()) == sheet.iloc[1:4, 4:].to_numpy(float).T

    (mine := Path("mine.xlsx")).write_text("mine")
    with pytest.raises(PlanError, match="add --force"):
        scorecard("out/models/main/wda", mine)
    assert mine.read_text() == "mine"
    scorecard("out/models/main/wda", mine, force=True)
    assert mine.read_bytes() == Path("wda.xlsx").read_bytes()
    for export, name, remedy in (
        (scorecard, "a.csv", "ends in .xlsx"),
        (calculator, "a.csv", "ends in .html"),
        (calculator, "a.html", "markerlab scorecard"),
    ):
        with pytest.raises(PlanError, match=remedy):
            export("out/models/main/wda", Path(name))
        assert not Path(name).exists()
