"""Checksums of values and of source code, which key stored work and derive seeds."""

import ast
import hashlib
import json
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

import numpy as np


def fingerprint(*parts: object) -> str:
    """SHA-256 of arrays and JSON-like values; the same in every process."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(json.dumps(part, sort_keys=True).encode())
    return digest.hexdigest()


def derive_seed(*identity: object) -> int:
    return int(fingerprint(*identity)[:8], 16) >> 1  # 31 bits suit every library


def source_fingerprint(*modules: str, without: str = "") -> str:
    """Checksum of these modules' source and of all that they import from their own packages.

    The module `without`, and what only it imports, is left out.
    """
    sources: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in sources and name != without and (path := _source_file(name)):
            sources[name], imported = _read(name, path, path.stat().st_mtime_ns)
            waiting += imported
    return fingerprint(sources)


def _source_file(module: str) -> Path | None:
    # Found by path, because importing a module to locate it would run it.
    top, *rest = module.split(".")
    spec = find_spec(top)
    if spec is None:
        return None
    if spec.submodule_search_locations is None:
        return Path(spec.origin) if spec.origin and spec.has_location and not rest else None
    stems = [Path(folder, *rest) for folder in spec.submodule_search_locations]
    files = [file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py"))]
    return next(filter(Path.is_file, files), None)


@cache
def _read(module: str, path: Path, _modified: int) -> tuple[str, list[str]]:
    source = path.read_bytes()
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    imported: list[str] = []
    for node in ast.walk(ast.parse(source if path.suffix == ".py" else b"")):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            imported += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    # A user's classifier may be spread over modules that lie side by side.
    depth = module.count(".") + (path.name == "__init__.py")
    root, top = path.parents[depth], module.partition(".")[0]
    loose = root.name not in ("site-packages", "dist-packages")

    def is_own(name: str) -> bool:
        return name == top or (loose and ((root / f"{name}.py").exists() or (root / name).is_dir()))

    own = [name for name in imported if name != "markerlab" and is_own(name.partition(".")[0])]
    return hashlib.sha256(source).hexdigest(), own
