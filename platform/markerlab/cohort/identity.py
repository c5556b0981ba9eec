"""Which subject, at which site, each row belongs to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from markerlab.arrays import Flags, Ints, Texts
from markerlab.cohort.cohort import Origin
from markerlab.cohort.findings import Finding
from markerlab.cohort.sheet import Sheet
from markerlab.cohort.spelling import level_key


def codes_of(cells: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Each cell's position among the distinct ones, and those in order of appearance."""
    encoded = pc.dictionary_encode(cells.combine_chunks(), null_encoding="encode")
    return encoded.indices.to_numpy().astype(int), encoded.dictionary


def repeats(codes: Ints) -> Flags:
    ordered = np.sort(codes)
    return np.isin(codes, ordered[1:][ordered[1:] == ordered[:-1]])


def joined_key(sheet: Sheet, columns: Sequence[str]) -> pa.ChunkedArray:
    """An id or a site, as written. One of several columns joins its parts with `/`."""
    parts = [sheet.cells([name]) for name in columns]
    if len(parts) > 1:  # keeps ("a/b", "c") apart from ("a", "b/c")
        parts = [pc.replace_substring_regex(cells, r"([/\\])", r"\\\1") for cells in parts]
        parts = [pc.binary_join_element_wise(*parts, "/")]
    return parts[0] if pc.all(pc.string_is_ascii(parts[0])).as_py() else pc.utf8_normalize(parts[0], "NFC")


def read_key(
    sheet: Sheet, columns: Sequence[str], missing: Sequence[str]
) -> tuple[pa.ChunkedArray, list[Finding]]:
    findings, key = [], joined_key(sheet, columns)
    for name in columns:
        cells = key if len(columns) == 1 else sheet.cells([name])
        blank = pc.binary_length(cells).to_numpy() == 0
        if any(missing):
            blank |= pc.is_in(cells, pa.array(missing, pa.string())).to_numpy()
        rule = "blank or a missing code, but it identifies the row"
        findings += sheet.found("blank_key", name, rule, "Fill it in, or remove the row", blank)
    return key, findings


def site_codes(sites: pa.ChunkedArray) -> tuple[Ints, tuple[str, ...]]:
    written, spellings = codes_of(sites)
    names = {level_key(name): name for name in spellings.to_pylist()[::-1]}
    order = sorted(names, key=lambda key: (len(key) if key.isdigit() else np.inf, key))
    position = {key: index for index, key in enumerate(order)}
    site = np.array([position[level_key(name)] for name in spellings.to_pylist()], dtype=int)[written]
    return site, tuple(names[key] for key in order)


def _plainly_distinct(ids: pa.ChunkedArray) -> bool:
    """Whether the last eight bytes already tell all ids apart. Sorting those is far quicker than hashing."""
    tails = pc.binary_slice(pc.ascii_lpad(ids, 8).cast(pa.binary()), -8).combine_chunks()
    return not repeats(np.frombuffer(tails.buffers()[2], np.uint64, len(ids))).any()


def identify(ids: pa.ChunkedArray, sites: pa.ChunkedArray) -> tuple[Origin, Texts, tuple[str, ...]]:
    """Codes for the rows, then each subject's id and each site's name. An id is unique within a site."""
    site, names = site_codes(sites)
    if len(ids) < 2 or _plainly_distinct(ids):
        return Origin(np.arange(len(ids)), site), ids.to_numpy(), names
    origin = Origin(pd.factorize(codes_of(ids)[0] * len(names) + site)[0], site)
    return origin, ids.take(origin.first).to_numpy(), names
