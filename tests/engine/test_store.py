import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import markerlab
from markerlab.engine.store import Store
from markerlab.engine.task import Fit
from markerlab.fingerprint import source_fingerprint
from markerlab.methods import METHODS


def test_a_stored_fit_that_is_damaged_anywhere_is_absent_or_right(tmp_path):
    store = Store(tmp_path)
    store.put("abc", Fit(np.array([1.5, 2]), np.array([0.1, 0.2]), 1.7, {}, [], [], None, files={"m": b"x"}))
    (path,) = tmp_path.rglob("*.zip")
    whole, outcomes = path.read_bytes(), set()
    for position in range(len(whole)):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        fit = store.get("abc")
        outcomes.add(fit and (*fit.score, *fit.risk, fit.cutoff, fit.files["m"]))
    assert outcomes == {None, (1.5, 2, 0.1, 0.2, 1.7, b"x")}


def test_source_is_followed_through_imports(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for name, text in {"top": "import numpy\nfrom below import x", "below": "x = 1", "apart": ""}.items():
        Path(f"{name}.py").write_text(text)
    before = source_fingerprint("top")
    Path("apart.py").write_text("y = 1")
    assert source_fingerprint("top") == before
    Path("below.py").write_text("x = 2")
    assert source_fingerprint("top") != before


def test_editing_a_kernel_changes_the_key_of_its_method_and_of_no_other(tmp_path):
    shutil.copytree(Path(markerlab.__file__).parent, "markerlab")
    script = (
        "from markerlab.engine.keys import code_fingerprint as f; import sys; print(*map(f, sys.argv[1:]))"
    )
    command = [sys.executable, "-c", script, METHODS["wda"].module, METHODS["logistic"].module]
    wda, logistic = subprocess.check_output(command).split()
    with Path("markerlab/methods/wda/kernel.py").open("a") as kernel:
        kernel.write("\nEDITED = True\n")
    new_wda, new_logistic = subprocess.check_output(command).split()
    assert (new_wda == wda, new_logistic == logistic) == (False, True)
