"""Each script runs in a new interpreter, since pytest's own threads would rule out a fork."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import markerlab

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks are made on Linux only")
START = """
import os, signal, threading
import markerlab
from markerlab.aside import Aside
from markerlab.errors import MarkerlabError, PlanError

def refuse():
    print("a row")
    raise PlanError("no", ("methods", 1))
"""


def printed(script):
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            f"{START}\naside = None\ntry:\n    exec({script!r})\nfinally:\n    aside.close()",
        ],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_a_fork_answers_in_any_order_passes_errors_on_and_prints_nothing():
    script = """
aside = Aside("colorsys")
pid, refused, large = aside.submit(os.getpid), aside.submit(refuse), aside.submit(bytes.upper, b"a" * 10**7)
print(large() == b"A" * 10**7, pid() != os.getpid(), aside.backlog())
try:
    refused()
except PlanError as error:
    print(*error.at)
"""
    assert printed(script) == ["True", "True", "0", "methods", "1"]


def test_a_killed_fork_is_reported():
    script = """
aside = Aside()
os.kill(aside.submit(os.getpid)(), signal.SIGKILL)
try:
    aside.submit(os.getpid)()
except MarkerlabError as error:
    print(error)
"""
    assert "killed," in printed(script)


@pytest.mark.parametrize(
    "before",
    [
        "threading.Thread(target=threading.Event().wait, daemon=True).start()",
        "import colorsys",
        "held = b'x' * 600_000_000",
        "import time; os.utime(markerlab.__file__, (time.time(),) * 2)",
    ],
)
def test_a_process_with_threads_much_memory_edited_code_or_the_library_makes_the_call_itself(before):
    shutil.copytree(Path(markerlab.__file__).parent, "markerlab")
    script = f"{before}\naside = Aside('colorsys')\nprint(aside.submit(os.getpid)() == os.getpid())"
    assert printed(script) == ["True"]


def test_a_driver_that_outgrows_the_limit_while_its_cluster_starts_gets_fresh_workers():
    script = """
import psutil
from markerlab.engine.cluster import Cluster
markerlab.aside.MOST_BYTES = psutil.Process().memory_info().rss + 2_000_000
with Cluster([], 1) as cluster:
    cluster.connect()
    print(cluster.client.submit(os.getpid).result() != os.getpid())
aside = Aside()
"""
    assert printed(script) == ["True"]
