"""The compose file's own commands, run as processes on loopback. The images themselves are not built."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from tests.cohorts import (
    COMMAND,
    ROOT,
    cli,
    free_port,
    http,
    needs,
    simulated,
    started,
    wait_for,
    write_study,
)


@pytest.fixture
def compose():
    """The compose file as docker-compose resolves it, with fresh secrets."""
    needs(shutil.which("docker-compose"), "docker-compose")
    subprocess.run([sys.executable, ROOT / "deploy/make_secrets.py", "."], check=True)
    command = [
        "docker-compose",
        "-f",
        ROOT / "docker-compose.yml",
        "--env-file",
        ".env",
        "--profile",
        "serve",
        "config",
    ]
    chosen = {"SECRETS": str(Path("deploy/secrets").resolve()), "MARKERLAB_MODEL": "trial@champion"}
    return json.loads(subprocess.check_output([*command, "--format", "json"], env=os.environ | chosen))


def test_the_compose_file_is_safe_by_default(compose):
    for service in compose["services"].values():
        assert service["healthcheck"]["test"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        assert all(volume["type"] == "volume" for volume in service.get("volumes", ()))
        if build := service.get("build"):
            dockerfile = Path(build["context"], build["dockerfile"]).read_text()
            copied = [
                name for line in re.findall("^COPY (.*)", dockerfile, re.M) for name in line.split()[:-1]
            ]
            assert "\nUSER 10001\n" in dockerfile and all(
                Path(build["context"], name).exists() for name in copied
            )
        else:
            assert service["user"] != "root"
    assert all(Path(secret["file"]).is_file() for secret in compose["secrets"].values())
    assert Path(".env").stat().st_mode & 0o077 == Path("deploy/secrets").stat().st_mode & 0o077 == 0
    bare = subprocess.run(
        ["docker-compose", "-f", ROOT / "docker-compose.yml", "--env-file", os.devnull, "config"],
        capture_output=True,
    )
    assert bare.returncode and b"make_secrets" in bare.stderr  # no password has a default


class Stack(ExitStack):
    """Puts loopback, free ports and local folders where the containers have their own."""

    def __init__(self, compose):
        super().__init__()
        self.services = compose["services"]
        self.ports = {port: free_port() for port in ("5432", "5000", "8786", "8787", "8788", "8000")}
        self.database = Path(self.enter_context(tempfile.TemporaryDirectory()))
        postgres = shutil.which("initdb") or next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None)
        needs(postgres, "PostgreSQL")
        self.path = os.pathsep.join([str(Path(sys.executable).parent), str(Path(postgres).resolve().parent)])
        self.unprivileged = {"user": "nobody", "cwd": self.database} if os.geteuid() == 0 else {}
        for name in ("auth.ini", "client.env"):
            Path("deploy/secrets", name).write_text(self.local(Path("deploy/secrets", name).read_text()))

    def local(self, text):
        text = re.sub(r"0\.0\.0\.0|\b(postgres|mlflow|scheduler)(?=:\d{4}\b)", "127.0.0.1", text)
        text = re.sub(rf"(?<=[:=])({'|'.join(self.ports)})\b", lambda port: str(self.ports[port[0]]), text)
        text = text.replace("/var/lib/postgresql", str(self.database))
        return text.replace("/run/secrets", str(Path.cwd() / "deploy/secrets")).replace(
            "/data/art", f"{Path.cwd()}/art"
        )

    def environment(self, name):
        own = {key: self.local(value) for key, value in self.services[name]["environment"].items()}
        return {"PATH": self.path, "PYTHONPATH": os.environ.get("PYTHONPATH", ""), **own}

    def start(self, name):
        service, options = (
            self.services[name],
            {"env": self.environment(name), "cwd": tempfile.mkdtemp(dir=".")},
        )
        if name == "postgres":  # what its image does on first start
            options |= self.unprivileged
            (self.database / "password").write_text(options["env"]["POSTGRES_PASSWORD"])
            self.database.chmod(0o777)
            initdb = [
                "initdb",
                "-N",
                "--encoding=UTF8",
                "-U",
                "mlflow",
                "-A",
                "scram-sha-256",
                "--pwfile",
                self.database / "password",
            ]
            subprocess.run(initdb, check=True, **options)
            subprocess.run(
                ["postgres", "--single", "postgres"], input=b"CREATE DATABASE mlflow", check=True, **options
            )
            with (self.database / "data/postgresql.conf").open("a") as settings:
                settings.write("unix_socket_directories = ''\nfsync = off\n")
        process = self.enter_context(started(map(self.local, service["command"]), **options))
        check = list(map(self.local, service["healthcheck"]["test"][1:]))
        wait_for(
            lambda: (
                process.poll() is not None
                or subprocess.run(check, capture_output=True, **options).returncode == 0
            )
        )
        assert process.poll() is None


def test_a_study_runs_on_the_stack_and_its_champion_is_served(compose, monkeypatch):
    with Stack(compose) as stack:
        for name in ("postgres", "scheduler", "worker", "mlflow"):
            stack.start(name)
        for line in Path("deploy/secrets/client.env").read_text().splitlines():
            monkeypatch.setenv(*shlex.split(line)[1].split("=", 1))
        scheduler, frame = f"tls://127.0.0.1:{stack.ports['8786']}", simulated(200)
        study = write_study(frame, methods=["logistic", "linear", "wda"], validation={"cv": {"repeats": 2}})
        subprocess.run([*COMMAND, "run", study, "--scheduler", scheduler], check=True)

        # Separate workspaces, as on separate machines: only the server orders these.
        racers = [
            subprocess.Popen(
                [*COMMAND, "promote", f"trial/{n}"], env=os.environ | {"MARKERLAB_WORKSPACE": f"w{n}"}
            )
            for n in (1, 2, 3)
        ]
        assert [racer.wait() for racer in racers] == [0, 0, 0]
        promoted = re.findall(r"promote  (trial/\d)  by admin", cli("history", "trial").text)
        assert sorted(promoted) == ["trial/1", "trial/2", "trial/3"]
        assert re.findall(r"(trial/\d) .* champion", cli("models").text) == promoted[-1:]

        stack.start("model")
        url, body = (
            f"http://127.0.0.1:{stack.ports['8000']}/invocations",
            {"dataframe_records": frame.to_dict("records")},
        )
        answers = json.loads(http(url, body, Authorization=f"Bearer {os.environ['MARKERLAB_TOKEN']}")[1])[
            "predictions"
        ]
        assert cli("predict", "trial@champion", "data.csv", "--out", "scores.csv").status == 0
        assert [answer["risk"] for answer in answers] == approx(list(pd.read_csv("scores.csv")["risk"]))
        assert answers[0]["model"] == promoted[-1]

        assert http(url, body)[0] == 401
        assert http(f"{os.environ['MLFLOW_TRACKING_URI']}/api/2.0/mlflow/registered-models/search")[0] == 401
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "not the password")
        assert cli("models").status == 1

        # A worker that trusts the scheduler, but has no certificate from its authority.
        subprocess.run([sys.executable, ROOT / "deploy/make_secrets.py", "stranger"], check=True)
        own = {
            "DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT": str(
                Path("stranger/deploy/secrets/worker.pem").resolve()
            )
        }
        join = [
            "dask",
            "worker",
            "--host=127.0.0.1",
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
            "--death-timeout=2",
        ]
        for address, environment in (
            (scheduler, stack.environment("worker") | own),
            (scheduler.replace("tls", "tcp"), {"PATH": stack.path}),
        ):
            refused = subprocess.run(
                [*join, address], env=environment, capture_output=True, text=True, timeout=100
            )
            assert "Waiting to connect" in refused.stderr and "Registered to" not in refused.stderr
