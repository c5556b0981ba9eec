"""The contract: what a site must send."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from markerlab.cohort.layout import Layout
from markerlab.cohort.rules import Background, Column, Condition, Derived, Group, Inclusion, Outcome, Site
from markerlab.cohort.spelling import level_key, matching, name_key
from markerlab.cohort.units import conversion
from markerlab.errors import Place, PlanError, suggest
from markerlab.planfile import PlanFile, Settings, Several

__all__ = ["Column", "Contract", "level_key", "matching"]


class Contract(Settings):
    format: int = Field(1, ge=1, le=1)
    name: str
    version: str = "1"
    layout: Layout = Layout()
    subject: Several[str] = ()
    unique: Several[str] = ()
    site: str | None = None
    outcome: Outcome
    missing: Several[str] = ("",)
    columns: dict[str, Column] = Field(default_factory=dict)
    groups: dict[str, Group] = Field(default_factory=dict)
    ignore: Several[str] = ()
    ignore_others: bool = False
    sites: dict[str, Site] = Field(default_factory=dict)
    merge: dict[str, Several[str]] = Field(default_factory=dict)
    background: Background | None = None
    derived: dict[str, Derived] = Field(default_factory=dict)
    include: tuple[Inclusion, ...] = ()
    accept: Several[Literal["same_measurements"]] = ()

    def __hash__(self) -> int:
        """Lets what is worked out from a contract be cached."""
        return hash((self.name, self.version, *self.groups))

    @classmethod
    def load(cls, path: Path) -> Self:
        file = PlanFile(path)
        contract = file.parse(cls)
        with file.locating():
            contract._check_sites()
        return contract

    @property
    def conditions(self) -> list[tuple[Place, Condition]]:
        found: list[tuple[Place, Condition | None]] = [(("background",), self.background)]
        found += [(("include", n), c) for n, rule in enumerate(self.include) for c in (rule, rule.when)]
        found += [(("derived", name), c) for name, rule in self.derived.items() for c in rule.where]
        return [(at, condition) for at, condition in found if condition]

    @property
    def keys(self) -> list[str]:
        """The columns that say who a row is, whether it counts, and what became of them."""
        keys = [*self.subject, *self.unique, *filter(None, [self.site]), self.outcome.column]
        others = [c.column for _, c in self.conditions if c.min is None and c.max is None]
        others += self.background.pair_by if self.background else ()
        keys += [name for name in others if name not in self.columns]
        return [name for name in dict.fromkeys(keys) if name not in self.derived]

    @property
    def site_column(self) -> str | None:
        """Where each file is a site, rows to be scored name theirs in a column `site`."""
        return self.site or ("site" if self.sites else None)

    @property
    def other_names(self) -> list[str]:
        """Headings that stand for one of the contract's columns."""
        names = [alias for rule in self.columns.values() for alias in rule.aliases]
        names += [one.named for site in self.sites.values() for one in site.columns.values() if one.named]
        return [*names, *(member for members in self.merge.values() for member in members)]

    @property
    def named(self) -> list[str]:
        """Every heading that the contract spells out."""
        return [*self.keys, *self.columns, *self.other_names]

    def members(self, names: Sequence[str]) -> dict[str, list[str]]:
        """Each group's columns among `names`. A column joins the first group that matches it."""
        taken = set(map(name_key, [*self.named, *self.derived, *matching(self.ignore, names)]))
        taken -= set(map(name_key, self.merge.keys() - self.columns.keys()))
        free, members = [name for name in names if name_key(name) not in taken], {}
        for label, group in self.groups.items():
            members[label] = matching(group.match, free)
            claimed = set(members[label])
            free = [name for name in free if name not in claimed]
        return members

    def rules(self, names: Sequence[str]) -> dict[str, Column]:
        """The rule of each listed or derived column, and of each of `names` that a group claims."""
        grouped = {name: self.groups[label] for label, names in self.members(names).items() for name in names}
        derived = {name: rule for name, rule in self.derived.items() if name != self.outcome.column}
        return {**self.columns, **grouped, **derived}

    def needs(self, names: Iterable[str]) -> dict[str, Column]:
        """The rules of these columns and of all that they are derived from, in the order of working out."""
        wanted = dict.fromkeys(names)
        for name, rule in reversed(self.derived.items()):
            if name in wanted:
                wanted |= dict.fromkeys(rule.inputs)
        outcome, key = self.outcome, Column(type="category", role="source")
        known = self.rules(list(wanted)) | {
            outcome.column: key.model_copy(update={"levels": outcome.levels, "missing": outcome.missing})
        }
        read = {name: known.get(name, key) for name in wanted if name not in self.derived}
        derived: dict[str, Column] = {name: rule for name, rule in self.derived.items() if name in wanted}
        if outcome.column in derived:
            derived[outcome.column] = derived[outcome.column].model_copy(
                update={"type": "category", "levels": outcome.levels}
            )
        return read | derived

    def sources(self, names: Iterable[str]) -> dict[str, Column]:
        """The columns that a file must hold for these to be worked out."""
        return {name: rule for name, rule in self.needs(names).items() if name not in self.derived}

    def narrowed(self, names: Iterable[str]) -> Self:
        """A contract that asks only for these columns, the keys, and the sources of both."""
        needed = self.needs([*names, self.outcome.column, *(c.column for _, c in self.conditions)])
        # A fitted model's inputs are settled, whatever they say of this outcome.
        settled = {"before_diagnosis": True}
        read = needed.keys() - self.derived.keys() - set(self.keys)
        groups = {
            label: self.groups[label].model_copy(update=settled | {"match": tuple(members)})
            for label, members in self.members([name for name in needed if name in read]).items()
            if members
        }
        columns = {n: rule.model_copy(update=settled) for n, rule in self.columns.items() if n in read}
        derived = {n: rule.model_copy(update=settled) for n, rule in self.derived.items() if n in needed}
        changes = {"columns": columns, "groups": groups, "derived": derived, "ignore_others": True}
        return self.model_copy(update=changes)

    def site_rules(self, site: str) -> str | None:
        """This site's entry under `sites`."""
        return next((name for name in self.sites if level_key(name) == level_key(site)), None)

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        identity = [*self.subject, *filter(None, [self.site]), self.outcome.column]
        seen = dict.fromkeys(map(name_key, identity), "the outcome, subject or site")
        aliases = [alias for rule in self.columns.values() for alias in rule.aliases]
        merged = [m for name, members in self.merge.items() for m in members if m != name]
        derived = [name for name in self.derived if name != self.outcome.column]
        for key, names in (("columns", [*self.columns, *aliases]), ("derived", derived), ("merge", merged)):
            for name in names:
                if (earlier := seen.get(name_key(name))) is not None:
                    raise PlanError(f"'{name}' is already {earlier}. Remove or rename one.", (key, name))
                seen[name_key(name)] = f"under `{key}`"
        if len({rule.reason for rule in self.include}) < len(self.include):
            raise PlanError("Two rules give the same `reason`. Give each its own.", ("include",))
        return self

    @model_validator(mode="after")
    def _references_hold(self) -> Self:
        pending = set(self.derived)
        for name, rule in self.derived.items():
            for source in rule.inputs:
                if source in pending or source == self.outcome.column:
                    message = f"'{source}' is the outcome, or is not derived yet. Use columns from above."
                    raise PlanError(message, ("derived", name))
            for source in rule.of:
                self._rule(source, ("derived", name, "of"))
            pending.remove(name)
        for at, condition in self.conditions:
            ranged = (condition.min, condition.max) != (None, None)
            if ranged and self._rule(condition.column, at).type != "number":
                raise PlanError(f"'{condition.column}' is a category. Test it with `one_of`.", at)
            levels = self.needs([condition.column])[condition.column].levels
            for level in (*(condition.one_of or ()), *condition.none_of) if levels else ():
                if level_key(level) not in map(level_key, levels or ()):
                    raise PlanError(f"'{level}' is not a level. {suggest(level, levels or ())}", at)
        summed = [(("merge", name), name) for name in self.merge]
        summed += [
            (("background", "subtract"), n) for n in (self.background.subtract if self.background else ())
        ]
        for at, name in summed:
            if (self.groups.get(name) or self._rule(name, at)).type != "number" or name in self.derived:
                raise PlanError(f"'{name}' must be a number that the files hold. Correct it.", at)
        return self

    def _rule(self, name: str, at: Place) -> Column:
        if name not in (rules := self.rules([name])):
            raise PlanError(f"'{name}' is not under `columns` or `groups`. {suggest(name, rules)}", at)
        return rules[name]

    def _check_sites(self) -> None:
        for site, entry in self.sites.items():
            for name, local in entry.columns.items():
                at = ("sites", site, "columns", name)
                if name in self.derived or (local.named and name in self.groups):
                    raise PlanError(f"'{name}' is no single column of a file. Name one that is.", at)
                if name in self.keys and not (local.unit or local.factor):
                    continue
                rule = self.groups.get(name) or self._rule(name, at)
                if rule.type == "category" and (local.unit or local.factor or local.detection):
                    raise PlanError("A category has no unit or detection limit. Use `recode`.", at)
                try:
                    conversion(local, rule)
                except ValueError as error:
                    raise PlanError(str(error), at) from error
