"""A site's file, opened as the contract lays it out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from markerlab.cohort.contract import Contract
from markerlab.cohort.findings import Finding
from markerlab.cohort.layout import Layout
from markerlab.cohort.reshaping import join, transpose, widen
from markerlab.cohort.sheet import Sheet, read_sheet
from markerlab.cohort.spelling import matching
from markerlab.errors import DataError, Place
from markerlab.planfile import PlanFile, Settings


@dataclass(frozen=True)
class Source:
    """A file; and its site, worksheet and sample sheet, where the file and the contract do not say."""

    path: Path
    site: str | None = None
    sheet: str | None = None
    samples: Path | None = None

    @property
    def stem(self) -> str:
        return Path(self.path.stem).stem if self.path.suffix.lower() == ".gz" else self.path.stem


class DataFile(Settings):
    """An entry of a study's `data`."""

    path: str
    site: str | None = None
    sheet: str | None = None
    samples: str | None = None

    def source(self, plan: PlanFile, at: Place) -> Source:
        samples = plan.resolve(self.samples, at) if self.samples else None
        return Source(plan.resolve(self.path, at), self.site, self.sheet, samples)


def arranged(
    source: Source, layout: Layout, expected: Sequence[str], ignore: Sequence[str]
) -> tuple[Sheet, list[Finding]]:
    """One row per sample. A file that has that shape already, such as a filled template, is left as it is."""
    long = layout.long
    reading = layout.model_copy(update={"sheet": source.sheet or layout.sheet})
    sheet = read_sheet(source.path, reading, [*expected, *([long.name, long.value] if long else [])])
    if long and (long.name in sheet or long.value in sheet):
        return widen(sheet, long, ignore)
    if layout.samples == "columns" and not any(name in sheet for name in set(expected) - {sheet.header[0]}):
        return transpose(sheet, layout.id), []
    return sheet, []


def open_source(
    source: Source, contract: Contract, wanted: Sequence[str] | None = None
) -> tuple[Sheet, list[Finding]]:
    """`wanted` names the only columns that matter, so that scoring can do without a sample sheet."""
    own = contract.site_rules(source.site or source.stem)
    layout = (contract.sites[own].layout if own else None) or contract.layout
    expected = [*contract.named, *(wanted or ())]
    sheet, findings = arranged(source, layout, expected, contract.ignore)
    if how := layout.sample_sheet:
        path = source.samples or source.path.with_name(
            how.file.replace("{stem}", source.path.name.partition(".")[0])
        )
        needed = [*contract.keys, *contract.columns] if wanted is None else [*wanted, *contract.subject]
        essential = source.samples or (wanted is None and contract.outcome.column not in sheet)
        if essential or (path.exists() and any(name not in sheet for name in needed)):
            sheet, unmatched = join(sheet, read_sheet(path, how, expected), how)
            findings += unmatched
    elif source.samples:
        raise DataError(f"The contract does not say how to join {source.samples}. Add `layout.sample_sheet`.")
    told = contract.site is not None and (not own or bool(matching([contract.site], sheet.header)))
    return replace(sheet, site=source.site or ("" if told else source.stem)), findings
