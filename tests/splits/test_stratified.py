import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from markerlab.splits import Origin, folds, holdout


@st.composite
def cohorts(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    y = np.repeat([1, 0], [draw(st.integers(5, 20)), draw(st.integers(5, 200))])
    subject = rng.permutation(np.repeat(np.arange(len(y)), rng.integers(1, 4, len(y))))
    return y[subject], Origin(subject * 7, rng.integers(0, 3, len(y))[subject]), rng


def subjects(origin, rows):
    return set(origin.subject[rows])


@given(cohorts(), st.integers(2, 5))
def test_folds_test_each_subject_once_and_share_out_each_class_and_site(cohort, k):
    y, origin, rng = cohort
    splits = folds(y, origin, k, rng)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))
    assert not any(subjects(origin, train) & subjects(origin, test) for train, test in splits)
    for level in (0, 1):
        for where in [y == level, *((y == level) & (origin.site == site) for site in range(3))]:
            assert np.ptp([len(subjects(origin, test[where[test]])) for _, test in splits]) <= 1


@given(cohorts(), st.floats(0.01, 0.99))
def test_a_holdout_keeps_subjects_whole_and_both_classes_on_both_sides(cohort, share):
    y, origin, rng = cohort
    train, test = holdout(y, origin, share, rng)
    assert not subjects(origin, train) & subjects(origin, test)
    assert set(y[train]) == set(y[test]) == {0, 1}
    assert abs(len(subjects(origin, test)) - share * len(origin.first)) <= 2
