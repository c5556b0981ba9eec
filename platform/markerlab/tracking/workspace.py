"""The workspace folder: finished work, and the embedded MLflow store."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from filelock import FileLock

from markerlab.errors import MarkerlabError, PlanError

if TYPE_CHECKING:
    from mlflow import MlflowClient

    from markerlab.engine.store import Store

FORMAT = 1
LIBRARIES = ("mlflow", "mlflow.store.tracking.sqlalchemy_store")
"""What an `Aside` that talks to MLflow may as well load at once."""
_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def _sqlite(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"


class Workspace:
    def __init__(self) -> None:
        self.folder = Path(os.environ.get("MARKERLAB_WORKSPACE") or "workspace").resolve()
        self.server = os.environ.get("MLFLOW_TRACKING_URI") or None
        self._database, self._marker = self.folder / "mlflow.db", self.folder / "workspace.json"
        self.uri = self.server or _sqlite(self._database)
        self.artifacts = (self.folder / "artifacts").as_uri()
        if self._marker.exists() and json.loads(self._marker.read_bytes())["format"] > FORMAT:
            raise MarkerlabError(f"{self.folder} belongs to a later Markerlab. Upgrade to open it.")

    def __str__(self) -> str:
        return re.sub(r"//[^/]*@", "//", self.server) if self.server else str(self.folder)  # no password

    @property
    def store(self) -> "Store":
        from markerlab.engine.store import Store  # the process that talks to MLflow does without it

        return Store(self.folder / "fits")

    @property
    def is_empty(self) -> bool:
        return not (self.server or self._database.exists())

    def _create(self) -> None:
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        # Built under another name, because a store that is killed half made cannot be opened again.
        for litter in self.folder.glob(".new-*"):
            litter.unlink()
        draft = self.folder / f".new-{os.urandom(8).hex()}"
        SqlAlchemyStore(_sqlite(draft), self.artifacts).engine.dispose()
        draft.with_suffix(".json").write_text(json.dumps({"format": FORMAT}))
        draft.with_suffix(".json").replace(self._marker)
        draft.replace(self._database)

    def _follow_move(self) -> None:
        # MLflow stores absolute paths, so a moved or copied workspace would point at its old place.
        with closing(sqlite3.connect(self._database, timeout=60)) as database, database:
            (default,) = database.execute(
                "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
            ).fetchone()
            old = default.removesuffix("/0")
            for table, column in _LOCATIONS if old != self.artifacts else ():
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, :n + 1) "
                    f"WHERE substr({column}, 1, :n) = :old",
                    {"new": self.artifacts, "old": old, "n": len(old)},
                )

    def open(self) -> None:
        """Create the embedded store, or hear of a dead server."""
        with self.mlflow() as client:
            client.search_experiments(max_results=1)

    def existing(self) -> AbstractContextManager["MlflowClient"]:
        """A client, for a command that makes no sense in a new workspace."""
        if self.is_empty:
            raise PlanError(f"No study has run in {self}. Work where one ran, or set MARKERLAB_WORKSPACE.")
        return self.mlflow()

    @contextmanager
    def mlflow(self) -> Iterator["MlflowClient"]:
        """A client. Processes that share this workspace take turns."""
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException
        from mlflow.tracking._tracking_service.utils import _artifact_repos_cache
        from sqlalchemy.exc import DBAPIError

        local = not self.server or self.folder.exists()
        with FileLock(self.folder / ".lock") if local else nullcontext():
            try:
                if self.is_empty:
                    self._create()
                if not self.server:
                    self._follow_move()
                    _artifact_repos_cache.clear()  # MLflow remembers a run's folder, even of another copy
                yield MlflowClient(self.uri, self.uri)
            except (MlflowException, DBAPIError, sqlite3.Error) as error:
                remedy = "Check that it is running, and your credentials" if self.server else "Check the disk"
                said = re.sub(r"//[^/\s]*@", "//", str(error))
                cause = "no answer" if "Max retries" in said else said.partition("\n")[0][:300]
                raise MarkerlabError(
                    f"MLflow at {self} failed: {cause}. {remedy}. Finished fits are kept."
                ) from error
