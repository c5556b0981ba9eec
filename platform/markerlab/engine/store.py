"""Finished work on disk: one file per key, whole or absent."""

import io
import json
import uuid
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from markerlab.engine.task import Fit

FORMAT = 1
_FILES = "files/"
_ARRAYS = ("score", "risk", "train_score", "train_risk")


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / f"v{FORMAT}"

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / f"{key}.zip"

    def _write(self, key: str, members: Mapping[str, bytes]) -> None:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}")
        try:
            draft.write_bytes(buffer.getvalue())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _read(self, key: str) -> dict[str, bytes]:
        """Empty if the file is absent or fails its checksums; the work is then done again."""
        try:
            with zipfile.ZipFile(self._path(key)) as archive:
                return {name: archive.read(name) for name in archive.namelist()}
        except Exception:  # damage shows in many ways
            return {}

    def put(self, key: str, fit: Fit) -> None:
        facts = {name: value for name, value in vars(fit).items() if name not in _ARRAYS}
        members = {"fit.json": json.dumps(facts | {"files": list(fit.files)}).encode()}
        members |= {name: getattr(fit, name).astype("<f8").tobytes() for name in _ARRAYS}
        self._write(key, members | {_FILES + name: content for name, content in fit.files.items()})

    def get(self, key: str) -> Fit | None:
        members = self._read(key)
        try:
            facts = json.loads(members["fit.json"])
            facts["files"] = {name: members[_FILES + name] for name in facts["files"]}
            return Fit(**facts | {name: np.frombuffer(members[name], dtype="<f8") for name in _ARRAYS})
        except KeyError:
            return None

    def put_json(self, key: str, value: Any) -> None:
        self._write(key, {"value.json": json.dumps(value).encode()})

    def get_json(self, key: str) -> Any:
        return json.loads(self._read(key).get("value.json", b"null"))
