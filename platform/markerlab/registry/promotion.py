"""Moving the `champion` alias, with the evidence and a history."""

import getpass
import os
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from mlflow import MlflowClient

from markerlab.errors import MarkerlabError, PlanError
from markerlab.registry.evidence import TrackedStudy
from markerlab.registry.gates import Gate, Verdict
from markerlab.registry.models import check_name, find_version
from markerlab.registry.remote import recorded_evidence
from markerlab.tracking.history import History
from markerlab.tracking.workspace import Workspace

CHAMPION = "champion"
Entry = dict[str, Any]


class GatesFailed(MarkerlabError):
    def __init__(self, reference: str, verdicts: list[Verdict]) -> None:
        super().__init__(
            f"{reference} fails its gates, and was not promoted. To insist, add --override REASON."
        )
        self.verdicts = verdicts


def _champions(entries: list[Entry]) -> list[int]:
    """The champion last, after those that a rollback would restore."""
    stack: list[int] = []
    for entry in entries:
        stack = stack[:-1] if entry["action"] == "rollback" else [*stack, entry["version"]]
    return stack


def _settle(client: MlflowClient, name: str, history: History) -> list[Entry]:
    """Point the alias where the history ends. Whoever writes last sees the last entry, so races end right."""
    seen, entries = -1, history.read()
    while entries and len(entries) > seen:
        client.set_registered_model_alias(name, CHAMPION, str(entries[-1]["version"]))
        seen, entries = len(entries), history.read()
    return entries


def _record(client: MlflowClient, name: str, decide: Callable[[list[int]], Entry | None]) -> Entry | None:
    history = History(client, name)
    who = os.environ.get("MLFLOW_TRACKING_USERNAME") or getpass.getuser()
    while entry := decide(_champions(entries := history.read())):
        entry |= {"format": 1, "who": who, "when": datetime.now(UTC).isoformat(timespec="seconds")}
        if history.append(entry, len(entries)):
            break
    _settle(client, name, history)
    return entry


def _verdicts(client: MlflowClient, version: Any) -> tuple[list[Verdict], str]:
    run = client.get_run(version.run_id)
    study = TrackedStudy(client, run.data.tags["mlflow.parentRunId"])
    planned = next(entry for entry in study.manifest["models"] if entry["mlflow_run_id"] == version.run_id)
    metrics, comparisons = (
        study.of_method(table, planned["contrast"], planned["method"]) for table in ("metrics", "comparisons")
    )
    metrics = recorded_evidence(client, version, metrics)
    return [
        Gate.model_validate(gate["rule"]).judge(metrics, comparisons) for gate in planned["gates"]
    ], study.id


def promote(
    reference: str, workspace: Workspace, reason: str = "", override: str | None = None
) -> tuple[list[Verdict], bool]:
    """The gates' verdicts, and whether the champion changed."""
    if override is not None and not override.strip():
        raise PlanError("An override needs a reason, which the history keeps. Give one.")
    with workspace.existing() as client:
        version = find_version(client, reference)
        verdicts, run_id = _verdicts(client, version)
        passed, number = all(verdict.passed for verdict in verdicts), int(version.version)
        if not passed and override is None:
            raise GatesFailed(reference, verdicts)
        entry = {
            "action": "promote" if passed else "override",
            "version": number,
            "why": "; ".join(filter(None, [override, reason])) or "it passed its gates",
            "run": run_id,
            "evidence": [asdict(verdict) for verdict in verdicts],
        }
        return verdicts, bool(
            _record(client, version.name, lambda stack: None if stack[-1:] == [number] else entry)
        )


def rollback(name: str, workspace: Workspace, reason: str = "") -> int:
    """Restore the champion before this one, and return its version."""

    def decide(stack: list[int]) -> Entry:
        if len(stack) < 2:
            raise MarkerlabError(
                f"'{name}' has no earlier champion to go back to. Promote the version that you want."
            )
        find_version(client, f"{name}/{stack[-2]}")  # it may have been deleted since
        return {
            "action": "rollback",
            "version": stack[-2],
            "why": reason or f"withdraws version {stack[-1]}",
            "evidence": [],
        }

    with workspace.existing() as client:
        entry = _record(client, check_name(client, name), decide)
    assert entry
    return int(entry["version"])


def history(name: str, workspace: Workspace) -> list[Entry]:
    with workspace.existing() as client:
        return History(client, check_name(client, name)).read()
