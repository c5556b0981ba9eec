"""A first contract and study, written from the user's files."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from markerlab.cohort.cohort import Cohort
from markerlab.cohort.contract import Contract, level_key
from markerlab.cohort.draft import Draft, Roles, draft
from markerlab.cohort.drafted import contract_text
from markerlab.cohort.intake import Intake, examine
from markerlab.cohort.layout import Layout
from markerlab.cohort.rules import Outcome
from markerlab.cohort.source import Source, open_source
from markerlab.errors import PlanError
from markerlab.planfile import PlanFile, flow
from markerlab.study.plan import UNSAFE
from markerlab.study.recipes import outcome_levels
from markerlab.study.schemas import schema_text

_STUDY = """\
# The analysis plan. Run it with `markerlab run study.yaml`; add --dry-run to see what it will cost.
name: {name}
contract: contract.yaml
data: {data}
seed: 1
contrasts:  # rows at other outcome levels are left out and counted
  main: {contrast}
methods:  # also: linear, svm, boosting, mayo, column, or a scikit-learn classifier's import path
  logistic: {{search: {{trials: 15}}}}  # add `log: true` for skewed, positive markers
  wda: {{}}
  forest: {{}}
  ensemble: {{}}  # stacks the methods above
compare_to: logistic
validation:
  cv: {{folds: {folds}, repeats: 5}}
  {leave_site_out}leave_site_out: {{}}  # needs several sites that have both cases and controls
  # external: {{sites: [SITE]}}  # these rows are in no other design and in no final fit
"""


def _designs(cohort: Cohort | None, case: Sequence[str], control: Sequence[str]) -> dict[str, object]:
    if cohort is None:
        return {"folds": 5, "leave_site_out": "# "}
    sample = cohort.sample(outcome_levels(case, cohort, ()), outcome_levels(control, cohort, ()))
    by_site = np.array([sample.counts(sample.origin.site == code) for code in range(len(sample.sites))])
    several = (by_site.min(axis=1) >= 2).sum() >= 2
    return {"folds": int(np.clip(by_site.sum(axis=0).min(), 2, 5)), "leave_site_out": "" if several else "# "}


def draft_study(paths: Sequence[Path], roles: Roles, layout: Layout, folder: Path) -> tuple[Draft, Intake]:
    """Write `contract.yaml` and `study.yaml`; return the draft and what its contract finds in the files."""
    for target in (folder / "contract.yaml", folder / "study.yaml"):
        if target.exists():
            raise PlanError(f"{target} exists, and is never overwritten. Give another --dir, or remove it.")
    name = UNSAFE.sub("_", folder.resolve().name)[:30] or "study"
    sources = [Source(path) for path in paths]
    outcome = Outcome(column=roles.outcome, levels=("0", "1"))  # as yet only its name matters
    bare = Contract(name=name, layout=layout, outcome=outcome, site=roles.site)
    drafted = draft([open_source(source, bare)[0] for source in sources], roles)
    others = set(map(level_key, [*roles.case, *drafted.not_subjects]))
    control = list(roles.control) or [level for level in drafted.levels if level_key(level) not in others]
    if not control or others & set(map(level_key, control)):
        raise PlanError("--case and --control must each have a level of their own. Correct them.")

    def attempt() -> tuple[str, Intake]:
        text = contract_text(name, layout, drafted)
        return text, examine(PlanFile(folder / "contract.yaml", text).parse(Contract), sources)

    text, intake = attempt()
    drafted.annotated = {f.column: f.rule for f in intake.findings if f.code == "gives_outcome_away"}
    if drafted.annotated:
        text, intake = attempt()
    plan = _STUDY.format(
        name=flow(name),
        data=flow([Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix() for path in paths]),
        contrast=flow({"case": list(roles.case), "control": control}),
        **_designs(intake.cohort, roles.case, control),
    )
    folder.mkdir(parents=True, exist_ok=True)
    for kind, content in (("contract", text), ("study", plan)):
        (folder / f".{kind}.schema.json").write_text(schema_text(kind))
        (folder / f"{kind}.yaml").write_text(
            f"# yaml-language-server: $schema=.{kind}.schema.json\n{content}", "utf-8"
        )
    return drafted, intake
