"""Which subject, at which site, each row belongs to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from markerlab.arrays import Texts
from markerlab.cohort.cohort import Origin
from markerlab.cohort.contract import Contract, level_key
from markerlab.cohort.findings import Finding
from markerlab.cohort.sheet import Sheet


def read_key(sheet: Sheet, columns: Sequence[str], contract: Contract) -> tuple[Texts, list[Finding]]:
    """An id or a site, as written. One of several columns joins its parts with `/`."""
    parts, findings = [sheet.cells([name]) for name in columns], []
    for name, cells in zip(columns, parts, strict=True):
        blank = pc.is_in(cells, pa.array(["", *contract.missing])).to_numpy()
        if blank.any():
            rule, remedy = "blank or a missing code, but it identifies the row", "Fill it in"
            findings.append(Finding("blank_key", sheet.name, name, rule, remedy, sheet.rows[blank].tolist()))
    if len(parts) > 1:  # keeps ("a/b", "c") apart from ("a", "b/c")
        parts = [pc.replace_substring_regex(cells, r"([/\\])", r"\\\1") for cells in parts]
    return pc.binary_join_element_wise(*parts, "/").to_numpy(), findings


def identify(ids: Texts, sites: Texts) -> tuple[Origin, Texts, tuple[str, ...]]:
    """Codes for the rows, then each subject's id and each site's name. An id is unique within a site."""
    written, spellings = pd.factorize(sites)
    names = {level_key(name): name for name in spellings[::-1]}
    order = sorted(names, key=lambda key: (len(key) if key.isdigit() else np.inf, key))
    position = {key: index for index, key in enumerate(order)}
    site = np.array([position[level_key(name)] for name in spellings], dtype=int)[written]
    subject = pd.factorize(pd.factorize(ids)[0] * len(order) + site)[0]
    origin = Origin(subject, site)
    return origin, ids[origin.first], tuple(names[key] for key in order)
