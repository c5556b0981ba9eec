"""The study file: the analysis plan."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, field_validator, model_validator

from markerlab.analyses import ANALYSES
from markerlab.analyses.analysis import Analysis
from markerlab.cohort.contract import level_key
from markerlab.cohort.source import DataFile
from markerlab.errors import Place, PlanError, suggest
from markerlab.model.bands import Bands
from markerlab.model.recipe import Search
from markerlab.planfile import Settings, Several, Value, any_of
from markerlab.registry.gates import REMOTE, Gate
from markerlab.validation import DESIGNS
from markerlab.validation.design import Design
from markerlab.validation.metrics import METRICS, REPORTED

UNSAFE = re.compile(r"""[/\\:@'"*?<>|%\x00-\x1f]|^[. ]|[. ]$""")
CHOICES = {"validation": any_of("Designs", DESIGNS), "analyses": any_of("Analyses", ANALYSES)}


def _name(name: str) -> str:
    if not 0 < len(name.encode()) <= 120 or UNSAFE.search(name):
        raise ValueError(
            "It names a folder and a model, so keep it to 120 bytes, with none of / \\ : @ ' \" * ? < > | % "
            "and no dot or space at either end. Rename it."
        )
    return name


def _known(name: str, known: Collection[str], problem: str, at: Place) -> None:
    if name not in known:
        raise PlanError(f"'{name}' {problem}. {suggest(name, known)}", at)


def _keyed(given: Any) -> Any:
    """`[a, b]` is short for `{a: {}, b: {}}`."""
    return (
        dict.fromkeys(given) if isinstance(given, list) and all(isinstance(g, str) for g in given) else given
    )


Name = Annotated[str, AfterValidator(_name)]


class Contrast(Settings):
    case: Several[str] = Field(min_length=1)
    control: Several[str] = Field(min_length=1)

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if both := set(map(level_key, self.case)) & set(map(level_key, self.control)):
            raise ValueError(f"Level '{both.pop()}' is both case and control. Remove it from one.")
        return self


class MethodPlan(Settings):
    use: str | None = None
    params: dict[str, Value] = Field(default_factory=dict)
    features: Several[str] | None = Field(None, min_length=1)
    log: bool | Several[str] = False
    members: Several[str] | None = Field(None, min_length=1)
    equations: dict[Name, Several[str]] | None = Field(None, min_length=2)
    prevalence: float | None = Field(None, gt=0, lt=1)
    bands: Bands | None = None
    search: Annotated[Search | None, BeforeValidator(lambda given: given or {})] = None


class Primary(Settings):
    design: str | None = None
    metric: str = "auc"


class Study(Settings):
    format: int = Field(1, ge=1, le=1)
    name: Name
    description: str = ""
    contract: str
    data: Several[
        Annotated[DataFile, BeforeValidator(lambda f: {"path": f} if isinstance(f, str) else f)]
    ] = Field(min_length=1)
    seed: int = 1
    contrasts: dict[Name, Contrast] = Field(min_length=1)
    methods: Annotated[dict[Name, MethodPlan], BeforeValidator(_keyed)] = Field(min_length=1)
    compare_to: str | None = None
    validation: dict[str, SerializeAsAny[Design]] = Field(min_length=1)
    primary: Primary = Primary()
    prevalence: float | None = Field(None, gt=0, lt=1)
    bands: Bands | None = None
    analyses: dict[str, SerializeAsAny[Analysis]] = Field(default_factory=dict)
    gates: tuple[Gate, ...] = ()

    @field_validator("validation", "analyses", mode="before")
    @classmethod
    def _registered(cls, given: Any, info: Any) -> Any:
        chosen = CHOICES[info.field_name].model_validate(_keyed(given))
        return {name: settings for name, settings in chosen if settings is not None}

    @model_validator(mode="after")
    def _references_hold(self) -> Self:
        for key, labels in (("methods", self.methods), ("contrasts", self.contrasts)):
            if len({label.casefold() for label in labels}) < len(labels):
                raise PlanError(
                    "Two names differ only in letter case, so their folders could clash. Rename one.", (key,)
                )
        if self.compare_to is not None:
            _known(self.compare_to, self.methods, "is not one of this study's methods", ("compare_to",))
        _known(self.primary_design, self.validation, "is not under `validation`", ("primary", "design"))
        _known(self.primary.metric, METRICS, "is not a metric", ("primary", "metric"))
        for number, gate in enumerate(self.gates):
            _known(
                gate.design,
                [*self.validation, REMOTE],
                "is not under `validation`",
                ("gates", number, "design"),
            )
            _known(gate.metric, REPORTED, "is not a metric", ("gates", number, "metric"))
            if gate.over and gate.over != self.compare_to:
                raise PlanError(
                    f"A gain is over the study's comparator. Set `compare_to: {gate.over}`.",
                    ("gates", number, "over"),
                )
        return self

    @property
    def primary_design(self) -> str:
        return self.primary.design or next(iter(self.validation))

    @property
    def all_analyses(self) -> list[Analysis]:
        wanted = {name: kind for name, kind in ANALYSES.items() if kind.always or name in self.analyses}
        return [self.analyses.get(name) or kind() for name, kind in wanted.items()]

    def registered_name(self, contrast: str) -> str:
        return self.name if len(self.contrasts) == 1 else f"{self.name}.{contrast}"
