import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from pytest import approx

from tests.cohorts import ROOT, free_port, needs, started


def test_the_tutorials_commands_end_in_served_scores():
    needs(shutil.which("curl") and shutil.which("bash"), "curl and bash")
    commands = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = ["bash", "-ec", commands.replace("8000", str(free_port()))]
    with started(script, env=os.environ | {"PATH": path}, stdout=subprocess.PIPE, text=True) as shell:
        output = shell.communicate(timeout=400)[0]
    assert shell.returncode == 0
    served = json.loads(output.splitlines()[-1])["predictions"]
    assert [answer["risk"] for answer in served] == approx(list(pd.read_csv("scores.csv")["risk"]))
    assert len(served) == 140 and served[0]["model"] == "lung/1"
