"""A study's fits and tables, made in this process."""

from contextlib import closing
from pathlib import Path

from markerlab.aside import Aside
from markerlab.engine.task import perform
from markerlab.study.prepared import Prepared
from markerlab.study.writing import write_tables_and_figures


def fitted(study):
    prepared = Prepared.load(Path(study))
    for job in prepared.jobs:
        job.fits.update({key: perform(task, job.sample) for key, task in job.tasks.items()})
    return prepared


def evidence_of(study):
    return fitted(study).work[0].evidence


def written(study, folder):
    prepared = fitted(study)
    folder.mkdir()
    with closing(Aside()) as painter:
        made = write_tables_and_figures(folder, prepared.work, prepared.study.all_analyses, [painter])
    assert not made.failures, (folder / "failures.txt").read_text()
    return made
