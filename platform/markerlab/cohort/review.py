"""Checks of a whole cohort, each traced back to the rows of its files."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from markerlab.arrays import Flags
from markerlab.cohort.cohort import Cohort
from markerlab.cohort.comparing import copies, missing_codes, other_scales, site_quantiles, strays, variation
from markerlab.cohort.findings import Finding
from markerlab.cohort.giveaways import giveaways
from markerlab.cohort.identity import codes_of, joined_key, repeats
from markerlab.cohort.rules import Column
from markerlab.cohort.sheet import Sheet


class Review:
    """The cohort's rows are those of `sheets` that `kept` flags."""

    def __init__(
        self, cohort: Cohort, rules: Mapping[str, Column], sheets: Sequence[Sheet], kept: Flags
    ) -> None:
        self.cohort, self.rules, self.sheets, self.kept = cohort, rules, sheets, kept
        self.features = cohort.table.select(cohort.features)
        self.subject = next(iter(cohort.contract.subject), "")

    def findings(self) -> list[Finding]:
        return [
            *self._identities(),
            *self._copies(),
            *self._replicates(),
            *self._sites(),
            *self._giveaways(),
        ]

    def _by_sheet(self, rows: Flags) -> Iterator[tuple[Sheet, Flags]]:
        if rows.any():
            flags = np.zeros(len(self.kept), dtype=bool)
            flags[self.kept] = rows
            ends = np.cumsum([len(sheet.rows) for sheet in self.sheets])
            yield from (
                pair for pair in zip(self.sheets, np.split(flags, ends[:-1]), strict=True) if pair[1].any()
            )

    def _found(self, code: str, name: str, rule: str, remedy: str, rows: Flags) -> list[Finding]:
        return [sheet.finding(code, name, rule, remedy, flags) for sheet, flags in self._by_sheet(rows)]

    def _identities(self) -> Iterator[Finding]:
        contract, origin, level = self.cohort.contract, self.cohort.origin, self.cohort.level
        if len(origin.first) < len(level):
            torn = np.isin(origin.subject, origin.subject[level != level[origin.first][origin.index]])
            rule, remedy = "one subject has more than one outcome", "Correct the outcome or the subject's id"
            yield from self._found("two_outcomes", contract.outcome.column, rule, remedy, torn)
        if contract.unique and all(name in sheet for sheet in self.sheets for name in contract.unique):
            code = origin.subject
            if contract.unique != contract.subject:
                ids = [chunk for sheet in self.sheets for chunk in joined_key(sheet, contract.unique).chunks]
                code = (
                    codes_of(pa.chunked_array(ids, pa.string()))[0][self.kept] * len(self.cohort.sites)
                    + origin.site
                )
            rule, remedy = "another row of this site has the same id", "Correct the id, or remove the copy"
            yield from self._found("repeated_id", contract.unique[0], rule, remedy, repeats(code))

    def _copies(self) -> Iterator[Finding]:
        certain, likely = copies(self.features.values, self.cohort.origin.subject)
        if "same_measurements" in self.cohort.contract.accept:
            certain, likely = certain & False, certain | likely
        rule = "another subject has exactly the same measurements"
        remedy = "Remove the copy, or give both rows one id: a copy in a test split flatters the model"
        yield from self._found("same_measurements", self.subject, rule, remedy, certain)
        yield from self._found("similar_rows", self.subject, rule, "Check that they are two people", likely)

    def _replicates(self) -> Iterator[Finding]:
        origin, table = self.cohort.origin, self.cohort.table
        if len(origin.first) == len(origin.subject):
            return
        for name in table.names:
            if most := self.rules[name].max_cv:
                rule = f"the subject's replicates vary by more than {most:.0%} of their mean"
                remedy = "Check them, remove a failed run, or raise `max_cv`"
                yield from self._found(
                    "replicate_cv", name, rule, remedy, variation(table.column(name), origin) > most
                )
        rule, remedy = "these replicates differ as much as two people do", "Check for a mislabelled sample"
        yield from self._found(
            "replicates_disagree", self.subject, rule, remedy, strays(self.features.values, origin)
        )

    def _sites(self) -> Iterator[Finding]:
        table, site = self.cohort.table, self.cohort.origin.site
        if (column := self.cohort.contract.site) and (sizes := np.bincount(site)).max() >= 10:
            rule, remedy = "at most two rows name this site", "Check its spelling"
            yield from self._found("rare_site", column, rule, remedy, (sizes <= 2)[site])
        quantiles, coded = site_quantiles(table.values, site), set()
        for code, position, rows in missing_codes(table.values, site, quantiles):
            if (name := table.names[position]) not in table.levels and not self.rules[name].detection:
                coded.add((code, name))
                rule = f"site {self.cohort.sites[code]} mostly has this one value, far from the other sites'"
                remedy = "If it means not measured, list it under the column's `missing` in the contract"
                yield from self._found("missing_code", name, rule, remedy, rows)
        for code, position, ratio in other_scales(quantiles):
            if (name := table.names[position]) not in table.levels and (code, name) not in coded:
                times = float(f"{ratio:.2g}")
                rule = f"at site {self.cohort.sites[code]} its values are about {times:g} times the others'"
                remedy = "If that is another unit, declare it under `sites` in the contract"
                yield next(self._by_sheet(site == code))[0].finding("other_unit", name, rule, remedy)

    def _giveaways(self) -> Iterator[Finding]:
        cohort, first = self.cohort, self.cohort.origin.first
        table = self.features if len(first) == len(cohort.level) else self.features.rows(first)
        found = giveaways(
            table, cohort.level[first], cohort.origin.site[first], cohort.contract.outcome.levels
        )
        remedy = "Give it `role: annotation`, or `before_diagnosis: true` if it is known before the diagnosis"
        for name, reason in found.items():
            if not self.rules[name].before_diagnosis:
                sheet = next((sheet for sheet in self.sheets if name in sheet), self.sheets[0])
                yield sheet.finding("gives_outcome_away", name, reason, remedy)
