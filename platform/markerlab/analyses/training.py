"""The final model on its own training subjects, beside the held-out figures."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from markerlab import stats
from markerlab.analyses.analysis import FIGURE, Analysis, Extra, Tables, cells
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.distributions import CASES, CONTROLS
from markerlab.analyses.evidence import Evidence
from markerlab.analyses.roc import HUNDREDTHS
from markerlab.arrays import Floats
from markerlab.stats.discrimination import strata
from markerlab.validation.metrics import METRICS
from markerlab.validation.predictions import Predictions, merged

TRAINING, HELD_OUT = "training (optimistic)", "held out"
LINES = {TRAINING: "--", HELD_OUT: "-"}
SHOWN = ("auc", "sensitivity", "specificity")
CUTOFFS = 60


def _on_training(evidence: Evidence, method: str) -> Predictions:
    final = evidence.setup.final
    fit = evidence.fits[method][final]
    own = replace(fit, score=fit.train_score, risk=fit.train_risk)
    return Predictions.of(evidence.setup.sample, replace(final, test=final.train), own).scored()


class Training(Analysis):
    name = "training"
    title = "Training beside validation"
    caption = (
        "The final model on the subjects that it learned from (dashed), and the held-out figures (solid). "
        "The gap shows overfitting. A training figure is no estimate of performance, and gets no interval."
    )
    order = 33
    shown = ("training",)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        setup, rows, curves = evidence.setup, list[tuple[object, ...]](), []
        for method, folds in evidence.primary.items():
            own = _on_training(evidence, method)
            for name in SHOWN:
                figure = replace(METRICS[name].measure(own), lower=np.nan, upper=np.nan)
                rows.append((method, TRAINING, *cells(name, figure)))
            for name, design in setup.designs.items():
                overall = [m for m in evidence.measured[method, name] if not m.site and m.metric in SHOWN]
                rows += [(method, design.title, *cells(m.metric, m.figure)) for m in overall]
            held_out = merged(folds, keep_scores=not setup.designs[setup.primary].compares_across_sites)
            for subjects, one in zip(LINES, (own, held_out), strict=True):
                if strata(one.y == 1, one.site):
                    band = stats.roc_band(one.y, one.score, HUNDREDTHS[::-1], site=one.site, bootstrap=2)
                    curve = {"specificity": band.at, "sensitivity": band.estimate}
                    curves.append(pd.DataFrame({"method": method, "subjects": subjects, **curve}))
        if not curves:
            return {}
        return {
            "training": pd.DataFrame(rows, columns=["method", "subjects", *FIGURE]),
            "training_roc": pd.concat(curves),
        }

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        curves = tables["training_roc"]
        with canvas.figure("training_roc", (4.2, 4)) as (axes,):
            axes.plot([0, 1], [0, 1], color="0.7", linestyle=":")
            for (method, subjects), curve in curves.groupby(["method", "subjects"], sort=False):
                line, colour = LINES[str(subjects)], canvas.colour(str(method))
                axes.plot(1 - curve["specificity"], curve["sensitivity"], line, color=colour)
            axes.set(title="Training (dashed) and held out", xlabel="1 - specificity", ylabel="Sensitivity")
            canvas.legend(axes, list(curves["method"].unique()))


def _cutoffs(one: Predictions) -> Floats:
    """Round numbers on a log scale, so that none shows a subject's own risk."""
    low, high = np.quantile(one.risk[one.y == 0], 0.01), np.quantile(one.risk[one.y == 1], 0.99)
    ends = 10 ** np.floor(np.log10(max(min(low, high), 1e-8))), 10 ** np.ceil(np.log10(max(low, high, 1e-8)))
    return np.unique([float(f"{cutoff:.2g}") for cutoff in np.geomspace(*ends, CUTOFFS)])


def _by_cutoff(evidence: Evidence) -> Iterator[pd.DataFrame]:
    for method, held_out in evidence.held_out.items():
        cutoffs = _cutoffs(held_out)
        for subjects, one in zip(LINES, (_on_training(evidence, method), held_out), strict=True):
            cases, controls = (
                np.searchsorted(risks, cutoffs) / len(risks)
                for risks in (np.sort(one.risk[one.y == level]) for level in (1, 0))
            )
            shares = {"sensitivity": 1 - cases, "specificity": controls, "cases_below": cases}
            yield pd.DataFrame({"method": method, "subjects": subjects, "cutoff": cutoffs, **shares})


class CutoffCurves(Analysis):
    name = "cutoff_curves"
    title = "Sensitivity, specificity and cumulative risk"
    caption = (
        "Calling positive a risk at or above each cutoff; then the share of held-out cases (red) and "
        "controls (grey) below each risk. Dashed lines are the final model on its own training subjects, "
        "which flatters. Dotted lines are its bands' limits."
    )
    order = 41

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        if not evidence.held_out:
            return {}
        table = pd.concat(_by_cutoff(evidence))
        for end, name in enumerate(("low_below", "high_above")):
            final = {method: fits[evidence.setup.final].bands for method, fits in evidence.fits.items()}
            table[name] = table["method"].map(
                {m: bands[end] if bands else np.nan for m, bands in final.items()}
            )
        return {self.name: table}

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        methods = tables[self.name].groupby("method", sort=False)
        for name, label, of_cases, drawn in (
            (self.name, "Sensitivity (red), specificity (grey)", "sensitivity", list(LINES)),
            ("cumulative_risk", "Cases (red), controls (grey) below", "cases_below", [HELD_OUT]),
        ):
            with canvas.figure(name, (3.2, 2.8), len(methods), 2 if len(methods) == 4 else 3) as panels:
                for axes, (method, table) in zip(panels, methods, strict=True):
                    for subjects in drawn:
                        curve = table[table["subjects"] == subjects]
                        for column, colour in ((of_cases, CASES), ("specificity", CONTROLS)):
                            axes.plot(curve["cutoff"], curve[column], LINES[subjects], color=colour)
                    for limit in table[["low_below", "high_above"]].iloc[0].dropna():
                        axes.axvline(limit, color="0.5", linestyle=":")
                    axes.set(title=wrapped(str(method)), xscale="log", xlabel="Risk", ylabel=label)
                    axes.xaxis.set_major_formatter("{x:g}")
                    axes.locator_params("x", numticks=5)
                    axes.minorticks_off()
