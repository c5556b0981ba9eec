"""Other layouts as one row per sample. Each cell remembers where the user will find it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markerlab.cohort.findings import Finding
from markerlab.cohort.identity import codes_of, joined_key, read_key, repeats
from markerlab.cohort.layout import Long, SampleSheet
from markerlab.cohort.limits import within_shape
from markerlab.cohort.sheet.grid import UNNAMED
from markerlab.cohort.sheet.text import Sheet, Spot, cut, text_column
from markerlab.cohort.spelling import matching, name_key
from markerlab.errors import DataError, suggest


def transpose(sheet: Sheet, id_name: str) -> Sheet:
    """The first column names the measurements, and the header the samples."""
    names, samples = sheet.cells(sheet.header[:1]).to_pylist(), np.array(sheet.header[1:], dtype=object)
    if "" in names:
        raise DataError(f"{sheet.name}, row {sheet.rows[names.index('')]}: it has no name. Fill it in.")
    within_shape(sheet.name, len(samples), len(names))
    order = np.arange(len(samples) * len(names)).reshape(len(samples), len(names)).T.ravel()
    cells = sheet.raw(sheet.header[1:]).combine_chunks().take(order)
    header = (id_name, *names)
    rows = [max(int(sheet.rows[0]) - 1, 1) if names else 1, *sheet.rows.tolist()]
    spots = {
        name_key(name): Spot(sheet.name, sheet.tab, name, np.broadcast_to(row, len(samples)), samples)
        for name, row in zip(header, rows, strict=True)
    }
    spots[""] = spots[name_key(id_name)]
    columns = [text_column(samples), *cut(cells, len(names))]
    return replace(sheet, header=header, columns=columns, rows=np.arange(len(samples)) + 2, spots=spots)


def widen(sheet: Sheet, long: Long, ignore: Sequence[str]) -> tuple[Sheet, list[Finding]]:
    """A measurement that a sample lacks is blank. Its other columns must agree over its rows."""
    for name in (*long.by, long.name, long.value):
        if name not in sheet:
            raise DataError(f"{sheet.name} has no column '{name}'. {suggest(name, sheet.header)}")
    ids, findings = read_key(sheet, long.by, ())
    labels, blanks = read_key(sheet, [long.name], ())
    (sample, samples), (measurement, names) = codes_of(ids), codes_of(labels)
    within_shape(sheet.name, len(samples), len(names))
    slot = measurement * len(samples) + sample
    rule, remedy = (
        "its sample has this measurement more than once",
        "Remove one, or tell the runs apart in `by`",
    )
    findings += blanks + sheet.found("repeated_measurement", long.name, rule, remedy, repeats(slot))
    first = np.unique(sample, return_index=True)[1]
    spread = {name_key(long.name), name_key(long.value)}
    carried = [name for name in sheet.header if name_key(name) not in spread]
    for name in sorted(set(carried) - set(matching(ignore, carried))):
        values = codes_of(sheet.cells([name]))[0]
        rule, remedy = "it differs between one sample's rows", "Correct it, or list it under `ignore`"
        findings += sheet.found("conflicting_values", name, rule, remedy, values != values[first][sample])
    source = np.full(len(samples) * len(names), -1)
    source[slot] = np.arange(len(slot))
    cells = sheet.column(long.value).combine_chunks().take(pa.array(source, mask=source < 0))
    rows = sheet.rows[np.where(source < 0, np.tile(first, len(names)), source)].reshape(
        len(names), len(samples)
    )
    header = [long.prefix + name for name in names.to_pylist()]
    wide = replace(
        sheet,
        header=(*carried, *header),
        columns=[*(sheet.column(name).take(first) for name in carried), *cut(cells, len(names))],
        rows=sheet.rows[first],
        spots={name_key(n): Spot(sheet.name, sheet.tab, n, at) for n, at in zip(header, rows, strict=True)},
    )
    return wide, [
        replace(f, at=sheet.rows[first[sample[np.searchsorted(sheet.rows, f.at)]]].tolist()) for f in findings
    ]


def _key(sheet: Sheet, name: str) -> str:
    """R and pandas leave the column of row names without a heading."""
    if name not in sheet and not sheet.header[0].startswith(UNNAMED):
        raise DataError(f"{sheet.name} has no column '{name}' to join by. {suggest(name, sheet.header)}")
    return name if name in sheet else sheet.header[0]


def join(sheet: Sheet, samples: Sheet, how: SampleSheet) -> tuple[Sheet, list[Finding]]:
    """The measurements that have a row in the sample sheet, with that row's columns."""
    findings, key = [], ""
    if how.by == "position":
        if len(sheet.rows) != len(samples.rows):
            raise DataError(
                f"{sheet.name} has {len(sheet.rows):,} samples and {samples.name} has {len(samples.rows):,}, "
                "so they cannot be joined by position. Send both whole, with no blank line."
            )
        match = np.arange(len(sheet.rows))
    else:
        own, key = _key(sheet, how.by), _key(samples, how.named or how.by)
        ids, listed = joined_key(sheet, [own]), joined_key(samples, [key])
        match = pc.index_in(ids, listed).fill_null(-1).to_numpy()
        rule, remedy = "the sample sheet has this id more than once", "Keep one row for each"
        findings += samples.found("repeated_id", key, rule, remedy, repeats(codes_of(listed)[0]))
        rule, remedy = f"{samples.name} has no row for it", "Add the row, or correct the id"
        findings += sheet.found("unmatched_row", own, rule, remedy, match < 0)
        rule, remedy = f"{sheet.name} has no measurements for it", "Send them, or correct the id"
        findings += samples.found("unused_row", key, rule, remedy, ~pc.is_in(listed, ids).to_numpy())
        if own != how.by:
            sheet = replace(sheet, header=(how.by, *sheet.header[1:]))
        sheet, match = sheet.take(match >= 0), match[match >= 0]
    samples = samples.take(match)
    for name in (name for name in samples.header if name != key and name in sheet):
        differs = pc.not_equal(sheet.cells([name]), samples.cells([name])).to_numpy()
        rule = f"{samples.name} has another value in its column of this name"
        findings += sheet.found("conflicting_values", name, rule, "Correct or rename one", differs)
    added = [name for name in samples.header if name_key(name) != name_key(key) and name not in sheet]
    joined = sheet.having({n: samples.column(n) for n in added}, {n: samples.spot(n) for n in added})
    decimal = None if {sheet.decimal, samples.decimal} == {".", ","} else sheet.decimal or samples.decimal
    return replace(joined, joined=((samples.name, samples.sha256),), decimal=decimal), findings
