import pandas as pd

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.evidence import Evidence

MOST_SETS = 20


class SignificantFeatures(Analysis):
    name = "significant_features"
    title = "Significant features"
    caption = (
        "Features that outrank shuffled copies of the data, at a false discovery rate of 0.1. Such a feature "
        "helps the SVM, but need not differ between the classes: it may correct for variation that it shares "
        "with a marker. Across contrasts, a bar counts those significant in exactly the marked contrasts."
    )
    order = 64
    always = True
    shown = ("significant_features", "feature_overlaps")

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        finals = {label: fits[evidence.setup.final].details for label, fits in evidence.fits.items()}
        parts = [
            pd.DataFrame({"method": label, **details}).sort_values("rank")
            for label, details in finals.items()
            if "published_p" in details
        ]
        if not parts:
            return {}
        tests = pd.concat(parts, ignore_index=True)
        found = []
        for label, part in zip(tests["method"].unique(), parts, strict=True):
            if "significant" in part:
                names = part.loc[part["significant"], "feature"]
                found.append((label, len(part), len(names), "; ".join(names)))
        summary = pd.DataFrame(found, columns=["method", "tested", "significant", "features"])
        return {"feature_tests": tests, **({"significant_features": summary} if found else {})}

    def across(self, tables: Tables, canvas: Canvas) -> Tables:
        if "significant" not in (tests := tables["feature_tests"]):
            return {}
        parts = []
        for number, (method, rows) in enumerate(
            tests.dropna(subset="significant").groupby("method", sort=False), 1
        ):
            contrasts = list(rows["contrast"].unique())
            sets: dict[tuple[str, ...], list[str]] = {}
            for feature, hits in rows[rows["significant"].astype(bool)].groupby("feature", sort=False):
                sets.setdefault(tuple(hits["contrast"]), []).append(str(feature))
            sets.setdefault(tuple(contrasts), [])  # those common to all are stated even if there are none
            ordered = dict(sorted(sets.items(), key=lambda item: (-len(item[0]), -len(item[1]))))
            parts += [
                (method, "; ".join(some), len(some) == len(contrasts), len(names), "; ".join(names))
                for some, names in ordered.items()
            ]
            _draw_overlaps(canvas, f"feature_overlaps_{number}", str(method), contrasts, ordered)
        columns = ["method", "contrasts", "common_to_all", "count", "features"]
        return {"feature_overlaps": pd.DataFrame(parts, columns=columns)}


def _draw_overlaps(
    canvas: Canvas, name: str, method: str, contrasts: list[str], sets: dict[tuple[str, ...], list[str]]
) -> None:
    """An UpSet plot, which stays legible where a Venn diagram of five sets does not."""
    shown, colour = list(sets)[:MOST_SETS], canvas.colour(method)
    size, heights = (2.8 + 0.3 * len(shown), 1.1 + 0.13 * len(contrasts)), [6, len(contrasts)]
    with canvas.figure(name, size, 2, 1, sharex=True, height_ratios=heights) as (bars, dots):
        bars.bar_label(bars.bar(range(len(shown)), [len(sets[some]) for some in shown], 0.6, color=colour))
        bars.locator_params("y", integer=True)
        bars.set(title=wrapped(method), ylabel="Significant features", xticks=[])
        bars.set_ylim(0, 1.15 * max(1, *map(len, sets.values())))
        for x, some in enumerate(shown):
            dots.plot([x] * len(contrasts), range(len(contrasts)), "o", color="0.88")
            dots.plot([x] * len(some), [contrasts.index(one) for one in some], "o-", color="0.2")
        dots.set_yticks(range(len(contrasts)), contrasts)
        dots.set_ylim(len(contrasts) - 0.5, -0.5)
        dots.spines[:].set_visible(False)
