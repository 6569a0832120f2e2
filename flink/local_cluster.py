"""A Flink cluster on this machine's loopback interface, for the demo, the tests and the benchmark.

It is a real one: a job manager and task managers, each a process, started by Flink's scripts."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

HOME = Path(os.environ.get("FLINK_HOME", "flink-is-not-installed"))
LOOPBACK = "127.0.0.1"
PATIENCE = 240  # Seconds.
ADDRESSES = (
    "rest.address",
    "rest.bind-address",
    "jobmanager.rpc.address",
    "jobmanager.bind-host",
    "taskmanager.host",
    "taskmanager.bind-host",
)
SETTINGS = {
    "jobmanager.memory.process.size": "1g",
    "taskmanager.memory.managed.fraction": "0.1",
    "taskmanager.load-balance.mode": "SLOTS",
    "cluster.registration.error-delay": "500ms",
    "heartbeat.interval": "1s",
    "web.submit.enable": "false",
    "env.java.opts.all": " ".join(
        f"--add-opens=java.base/{name}=ALL-UNNAMED"
        for name in ("java.lang", "java.util", "java.nio", "java.time", "sun.nio.ch")
    ),
    "env.java.opts.client": "-XX:TieredStopAtLevel=1",
    "env.java.opts.jobmanager": "-XX:TieredStopAtLevel=1",
}
T = TypeVar("T")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], T | None], what: str) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited too long for {what}")
        time.sleep(0.05)
    return found


class LocalCluster:
    """Use it in `with`. Its logs are in `folder`, which goes when the cluster does."""

    def __init__(self, task_managers: int = 2, slots: int = 3, memory: str = "2g") -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="cql-flink-"))
        self.port = free_port()
        self.size = task_managers
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        settings = SETTINGS | dict.fromkeys(ADDRESSES, LOOPBACK)
        settings["rest.port"] = str(self.port)
        settings["jobmanager.rpc.port"] = str(free_port())
        settings["taskmanager.numberOfTaskSlots"] = str(slots)
        settings["taskmanager.memory.process.size"] = memory
        settings["io.tmp.dirs"] = settings["web.tmpdir"] = str(self.folder)
        shutil.copytree(HOME / "conf", self.folder / "conf")
        lines = "".join(f"{key}: {value}\n" for key, value in settings.items())
        (self.folder / "conf" / "config.yaml").write_text(lines)
        self.environment = os.environ | {
            "FLINK_CONF_DIR": str(self.folder / "conf"),
            "FLINK_LOG_DIR": str(self.folder),
            "FLINK_PID_DIR": str(self.folder),
        }

    def __enter__(self) -> "LocalCluster":
        try:
            self.start("jobmanager", "jobmanager.sh")
            self.fill()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for name in list(self.processes):
            self.kill(name)
        shutil.rmtree(self.folder)

    def start(self, name: str, script: str, *arguments: str) -> None:
        command = [str(HOME / "bin" / script), "start-foreground", *arguments]
        with (self.folder / f"{name}.out").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                command, cwd="/", env=self.environment, stdout=log, stderr=log
            )

    def fill(self) -> None:
        """Starts the task managers that are missing, and waits until all have joined."""
        while len(self.processes) <= self.size:
            name = f"tasks-{time.monotonic_ns()}"
            self.start(name, "taskmanager.sh", f"-Dtaskmanager.resource-id={name}")
        wait_for(self.has_joined, "the cluster to start")

    def has_joined(self) -> bool:
        for name, process in self.processes.items():
            if process.poll() is not None:
                raise RuntimeError((self.folder / f"{name}.out").read_text()[-4000:])
        try:
            joined = {manager["id"] for manager in self.get("taskmanagers")["taskmanagers"]}
        except (urllib.error.URLError, ConnectionError):
            return False
        return joined == set(self.processes) - {"jobmanager"}

    def kill(self, name: str) -> None:
        """`name` is a task manager's id."""
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def get(self, path: str) -> Any:  # noqa: ANN401
        """What Flink's REST interface answers."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{LOOPBACK}:{self.port}/{path}", timeout=PATIENCE) as answer:
            return json.load(answer)

    def flink(self, *arguments: str | Path, cwd: Path | None = None) -> "subprocess.Popen[str]":
        """Starts the `flink` command."""
        return subprocess.Popen(
            [HOME / "bin" / "flink", *arguments],
            cwd=cwd,
            env=self.environment,
            encoding="utf-8",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )


def rows_in(folder: Path) -> tuple[set[str], list[str]]:
    """The first lines of the files that a job has committed, and all their other lines, sorted."""
    files = [path.read_text(encoding="utf-8").splitlines() for path in folder.glob("part-*")]
    return {lines[0] for lines in files}, sorted(line for lines in files for line in lines[1:])
