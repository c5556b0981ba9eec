import pandas as pd

from markerlab.analyses.analysis import Analysis, Extra, Tables
from markerlab.analyses.evidence import Evidence

LEFT_OUT = "Left out: "


class Flow(Analysis):
    name = "flow"
    title = "Subjects"
    caption = "What became of each row of the files. A subject with replicates has several rows."
    order = 10
    always = True
    shown = ("flow",)

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        setup = evidence.setup
        cohort, sample = setup.cohort, setup.sample
        left_out = {**cohort.left_out, "outcome not in this contrast": len(cohort.level) - len(sample.y)}
        steps: list[tuple[object, ...]] = [
            ("In the files", len(sample.y) + sum(left_out.values()), None, None)
        ]
        steps += [(LEFT_OUT + reason, rows, None, None) for reason, rows in left_out.items() if rows]
        for role, rows in (("Development", setup.final.train), ("External", setup.final.test)):
            for code, site in enumerate(sample.sites):
                if len(here := rows[sample.origin.site[rows] == code]):
                    steps.append((f"{role}: site {site}", len(here), *sample.counts(here)))
        table = pd.DataFrame(steps, columns=["step", "rows", "cases", "controls"])
        return {"flow": table.astype({"cases": "Int64", "controls": "Int64"})}
