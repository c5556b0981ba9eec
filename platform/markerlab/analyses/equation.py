"""The final combined model: its equation, its signatures, and the tests between its components."""

import pandas as pd

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.evidence import Evidence
from markerlab.methods.combined import CombinedModel
from markerlab.methods.equation import signed
from markerlab.model.model import Model
from markerlab.model.saving import unpack


def equation_lines(model: Model) -> list[str]:
    """From the inputs to the risk and its band."""
    equation = model.estimator.equation_
    log_odds = f"[{equation.log_odds.name}]"
    if fit := model.calibration:
        slope = fit.slope / fit.spread
        log_odds = f"{fit.intercept - slope * fit.centre:.10g} {signed(slope)} * {log_odds}"
    lines = [*map(str, equation.log_odds.steps())]
    lines.append(
        f"risk = expit({log_odds} {signed(model.shift)})" if model.shift else f"risk = expit({log_odds})"
    )
    if model.bands:
        lines.append("Low below {:.10g}; high above {:.10g}".format(*model.bands))
    return [*lines, *equation.gaps]


class CombinedEquation(Analysis):
    name = "equation"
    title = "The combined model"
    caption = (
        "The final model, where expit(x) = 1 / (1 + exp(-x)). A signature's selection frequency is over "
        "reshuffled folds of the same subjects. The likelihood-ratio tests are on the training subjects, "
        "ignoring site. A signature enters them by its out-of-fold scores, so its p-values are approximate."
    )
    order = 81
    always = True
    shown = ("equation", "signature", "nested_tests")

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        parts: dict[str, list[pd.DataFrame]] = {}
        for label, fits in evidence.fits.items():
            files = fits[evidence.setup.final].files
            if evidence.setup.recipes[label].method.estimator is not CombinedModel or not files:
                continue
            model = unpack(files, label)
            own = [
                ("equation", pd.DataFrame({"line": equation_lines(model)})),
                ("nested_tests", pd.DataFrame(model.estimator.tests_)),
            ]
            for component, features in model.estimator.signatures_.items():
                table = pd.DataFrame({"component": component, **features})
                table = table.sort_values("selection_frequency", ascending=False, kind="stable")
                own += [
                    ("signature_candidates", table),
                    ("signature", table[table["selection_frequency"] > 0]),
                ]
            for name, table in own:
                if len(table):
                    parts.setdefault(name, []).append(table.assign(method=label)[["method", *table.columns]])
        return {name: pd.concat(tables) for name, tables in parts.items()}
