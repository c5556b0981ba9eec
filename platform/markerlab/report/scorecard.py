"""A scorecard as a workbook whose formulas give the model's score, risk and result."""

from datetime import datetime
from pathlib import Path

import numpy as np

from markerlab.analyses.scorecard import scorecard
from markerlab.errors import PlanError
from markerlab.model.model import Model
from markerlab.xlsxfile import add_sheet, workbook

SUBJECTS = 500
MOST_FEATURES = 16_000  # a sheet's width
GUIDE = (
    "Enter one sample a row, in the units of the model's contract. Leave a missing value blank. "
    "For a column named feature=level, enter 1 or 0."
)
_LEADING = ("subject", "score", "risk", "positive")


def write_scorecard(model: Model, path: Path) -> None:
    from xlsxwriter.utility import xl_col_to_name

    names = model.preprocessor.encoder.names
    logged = np.array(names)[model.preprocessor.logged].tolist()
    table = scorecard({"feature": names, **model.method.details(model.estimator)}, logged)
    if table is None or model.calibration is None:
        raise PlanError(f"A {model.method.name} model is no table of cutoffs and weights. Name a wda model.")
    if not 0 < len(table) <= MOST_FEATURES:
        raise PlanError(
            f"The model has {len(table):,} features; a sheet takes 1 to {MOST_FEATURES:,}. Refit it."
        )
    slope = model.calibration.slope / model.calibration.spread
    intercept = model.calibration.intercept + model.shift - slope * model.calibration.centre
    with workbook(path) as book:
        book.set_properties({"created": datetime(1980, 1, 1)})  # so that one model always gives one file
        sheet, bold = add_sheet(book, "Calculator"), book.add_format({"bold": True, "text_wrap": True})
        start, last = len(_LEADING), len(_LEADING) + len(table) - 1
        sheet.write(0, 0, GUIDE)
        constants = {"positive above": model.cutoff, "log odds at 0": intercept, "log odds per unit": slope}
        for row, (constant, part) in enumerate(zip(constants, ("sign", "cutoff", "weight"), strict=True), 1):
            sheet.write_row(row, 0, [constant, constants[constant], None, part, *table[part]])
        sheet.write_row(4, 0, [*_LEADING, *table["feature"]], bold)
        sheet.set_column(0, 0, 17, book.add_format({"num_format": "@"}))
        sheet.set_column(1, last, 13)
        sheet.freeze_panes(5, start)
        left, right = xl_col_to_name(start), xl_col_to_name(last)
        sign, cutoff, weight = (f"${left}${row}:${right}${row}" for row in (2, 3, 4))
        for row in range(6, 6 + SUBJECTS):
            x, score = f"{left}{row}:{right}{row}", f"B{row}"
            # Text in a cell gives #VALUE!, not a score without that feature.
            total = f'SUMPRODUCT(({x}<>"")*({sign}*{x}>{sign}*{cutoff})*{weight})'
            results = total, f"1/(1+EXP(-$B$3-$B$4*{score}))", f"{score}>$B$2"
            for column, formula in enumerate(results, 1):
                sheet.write_formula(row - 1, column, f'=IF(COUNTA({x})=0,"",{formula})', None, "")
