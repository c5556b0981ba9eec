"""A study file read, checked against its data, and broken into fits."""

import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

import markerlab
from markerlab.aside import Aside
from markerlab.cohort.cohort import Cohort
from markerlab.cohort.contract import Contract
from markerlab.cohort.expectations import judge
from markerlab.cohort.findings import describe
from markerlab.cohort.intake import Intake, examine
from markerlab.engine.backlog import Job
from markerlab.engine.keys import library_versions
from markerlab.engine.store import Store
from markerlab.errors import DataError
from markerlab.fingerprint import fingerprint, source_fingerprint
from markerlab.planfile import PlanFile
from markerlab.study.plan import Study
from markerlab.study.setups import make_setups
from markerlab.study.work import Work


def _refusal(contract: Contract, details: str) -> DataError:
    return DataError(f"The data break contract '{contract.name}', so the study did not start.\n{details}")


@dataclass(frozen=True)
class Prepared:
    study: Study
    intake: Intake
    cohort: Cohort
    work: list[Work]

    @classmethod
    def load(cls, path: Path) -> Self:
        file = PlanFile(path)
        study = file.parse(Study)
        with file.locating():
            contract_path = file.resolve(study.contract, ("contract",))
            sources = [data.source(file, ("data", n)) for n, data in enumerate(study.data)]
        contract = Contract.load(contract_path)
        intake = examine(contract, sources)
        pa.default_memory_pool().release_unused()  # the files' text, which Arrow would sit on
        if intake.cohort is None:
            raise _refusal(contract, describe(intake.findings))
        if counts := Counter(finding.code for finding in intake.findings):
            kinds = ", ".join(f"{code} ({count})" for code, count in counts.items())
            logging.getLogger(__name__).warning("Warnings about the data: %s. See `markerlab check`.", kinds)
        # A user's classifier may lie beside the study.
        if any("." in (plan.use or label) for label, plan in study.methods.items()):
            sys.path += {str(path.parent.resolve())} - set(sys.path)
        with file.locating():
            work = [Work(setup, study.all_analyses) for setup in make_setups(study, intake.cohort)]
        return cls(study, intake, intake.cohort, work)

    @property
    def jobs(self) -> list[Job]:
        return [job for work in self.work for job in work.jobs.values()]

    @contextmanager
    def judging(self, store: Store) -> Iterator[Callable[[], dict[str, Any]]]:
        """Start Great Expectations, unless its verdict is stored, and yield what waits for that.

        That gives the validation summary, which holds counts and no value, or raises DataError.
        """
        contract, summary = self.cohort.contract, self.intake.summary
        judges = source_fingerprint(judge.__module__), version("great-expectations")
        key = fingerprint(contract.model_dump(mode="json"), summary.to_json(), judges)
        if stored := store.get_json(key):
            yield partial(self._summary, stored)
            return
        with closing(Aside("great_expectations")) as aside:
            judged = aside.submit(judge, contract, summary)

            def wait() -> dict[str, Any]:
                store.put_json(key, judged())
                aside.close()
                return self._summary(judged())

            yield wait

    def _summary(self, verdict: dict[str, Any]) -> dict[str, Any]:
        contract = self.cohort.contract
        if not verdict["success"]:
            raise _refusal(contract, "Run `markerlab check` for the cells to fix.")
        cohort = self.cohort
        return verdict | {
            "contract": {"name": contract.name, "version": contract.version},
            "rows": len(cohort.level),
            "subjects": len(cohort.subjects),
            "features": len(cohort.features),
            "left_out": dict(cohort.left_out),
            "missing_values": int(
                np.isnan(cohort.table.values)
                .sum(axis=0)[[cohort.table.position[name] for name in cohort.features]]
                .sum()
            ),
            "beyond_detection_limit": self.intake.censored,
        }

    @cached_property
    def description(self) -> dict[str, Any]:
        """What the manifest says of the study before any fit."""
        return {
            "plan": self.study.model_dump(mode="json"),
            "primary": {"design": self.study.primary_design, "metric": self.study.primary.metric},
            "contract": self.cohort.contract.model_dump(mode="json"),
            "data": [asdict(file) for file in self.cohort.files],
            "splits": {
                work.setup.contrast: {
                    name: fingerprint([split.fingerprint for split in layout.splits])
                    for name, layout in work.setup.layouts.items()
                }
                for work in self.work
            },
            "versions": {"markerlab": markerlab.__version__, **library_versions()},
        }

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two studies only if their results must be equal."""
        package = Path(markerlab.__file__).parent
        source = [
            file.read_text("utf-8") for kind in ("py", "html") for file in sorted(package.rglob(f"*.{kind}"))
        ]
        order = list(self.study.methods), list(self.study.contrasts)
        return fingerprint(self.description, order, source, [list(job.tasks) for job in self.jobs])
