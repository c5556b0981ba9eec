from dataclasses import asdict

import numpy as np

from markerlab.engine.backlog import Backlog
from markerlab.engine.batch import perform_batch
from markerlab.engine.task import Failure, perform
from markerlab.study.prepared import Prepared
from tests.cohorts import simulated, write_study

METHODS = {
    "logistic": {"search": {"trials": 3}},
    "warns": {"use": "sklearn.linear_model.LogisticRegression", "params": {"max_iter": 1}},
    "ensemble": {},
}


def jobs():
    return Prepared.load(write_study(simulated(), methods=METHODS)).jobs


def batches(backlog):
    while backlog.unsent:
        yield backlog.take()


def test_members_travel_with_their_ensemble_and_every_task_is_sent_once():
    logistic, warns, ensemble = all_jobs = jobs()
    logistic.fits[logistic.pending[0]] = "stored"
    sent = list(batches(Backlog(all_jobs)))
    assert [[job for job, _ in batch] for batch in sent] == [[warns, ensemble]] + [all_jobs] * 3
    assert all(len({job.tasks[key].split for job, key in batch}) == 1 for batch in sent)


def test_a_failed_ensemble_does_not_hold_back_its_members():
    *members, ensemble = all_jobs = jobs()
    backlog = Backlog(all_jobs)
    ensemble.failure = Failure("", "")
    assert {entry for batch in batches(backlog) for entry in batch} == {
        (job, key) for job in members for key in job.tasks
    }


def test_an_ensemble_that_shares_its_members_models_is_the_one_that_fits_them_itself():
    all_jobs = jobs()
    tasks, sample = [list(job.tasks.values())[1] for job in all_jobs], all_jobs[0].sample
    alone = perform(tasks[-1], sample)
    np.testing.assert_equal(asdict(perform_batch(tasks, sample)[0][-1]), asdict(alone))
    assert "the estimator gave a ConvergenceWarning" in alone.notes

    shared = {}
    perform(tasks[0], sample, shared), perform(tasks[-1], sample, shared)
    member, whole = (fitted.model for fitted, _ in shared.values())
    assert whole.members["logistic"] is member
