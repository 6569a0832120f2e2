"""A mock cluster on loopback for each test, with kcat as its other producer and consumer."""

import json
import shutil
import socket
import struct
import subprocess
from collections.abc import Iterable

from program import CQL, PATIENCE, Case

MOCK = CQL.parent / "kafka-mock"
PRODUCE, FETCH = 0, 1  # The protocol's numbers for requests.


class Cluster:
    def __init__(self, brokers: int) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([MOCK, str(brokers)], stdin=pipe, stdout=pipe, text=True)
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("127.0.0.1:")

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def tell(self, command: str) -> None:
        print(command, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer == "ok\n", answer

    def topic(self, name: str, partitions: int = 1) -> str:
        """Makes it, and gives its address."""
        self.tell(f"topic {name} {partitions}")
        return f"kafka://{self.address}/{name}"

    def kcat(self, *arguments: str, stdin: str = "") -> str:
        command = ["kcat", "-q", "-b", self.address, *arguments]
        done = subprocess.run(
            command, input=stdin, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def send(self, topic: str, partition: int, messages: Iterable[object], *options: str) -> None:
        """What is not text goes as JSON."""
        text = "".join(f"{m if isinstance(m, str) else json.dumps(m)}\x1e" for m in messages)
        self.kcat("-P", "-t", topic, "-p", str(partition), "-D", "\x1e", *options, stdin=text)

    def send_commit(self, topic: str) -> None:
        """The control record that ends a transaction, which takes an offset of partition 0.

        The mock writes none of its own, so this speaks the protocol to a cluster of one broker."""
        record = bytes([32, 0, 0, 0, 8, 0, 0, 0, 1, 12, 0, 0, 0, 0, 0, 0, 0])
        batch = struct.pack(">ibIhiqqqhii", 0, 2, 0, 0x20, 0, 0, 0, -1, -1, -1, 1) + record
        batch = struct.pack(">qi", 0, len(batch)) + batch
        request = struct.pack(">hhihhhiih", PRODUCE, 3, 1, -1, -1, 1, 1000, 1, len(topic))
        request += topic.encode() + struct.pack(">iii", 1, 0, len(batch)) + batch
        host, port = self.address.split(":")
        with socket.create_connection((host, int(port)), PATIENCE) as broker:
            broker.sendall(struct.pack(">i", len(request)) + request)
            assert broker.recv(4096)

    def receive(self, topic: str, form: str = "%s") -> list[str]:
        wait = "fetch.wait.max.ms=10"
        return self.kcat("-C", "-e", "-Z", "-X", wait, "-t", topic, "-f", form + "\n").splitlines()


class ClusterCase(Case):
    """Each test has a new cluster of two brokers."""

    def setUp(self) -> None:
        if not (MOCK.exists() and (CQL.parent / "cql-kafka.so").exists() and shutil.which("kcat")):
            self.skipTest("the Kafka module is not built: run `make kafka`")
        super().setUp()
        self.cluster = self.new_cluster()

    def new_cluster(self, brokers: int = 2) -> Cluster:
        cluster = Cluster(brokers)
        self.addCleanup(cluster.close)
        return cluster

    def start_into_files(self, *arguments: str) -> "subprocess.Popen[str]":
        """Its stdout and stderr are the files out and err."""
        with (self.folder / "out").open("w") as out, (self.folder / "err").open("w") as err:
            return self.start(*arguments, stdout=out, stderr=err)

    def await_text(self, process: "subprocess.Popen[str]", name: str, text: str) -> None:
        self.wait_for(lambda: text in self.read(name) or process.poll() is not None)
        self.assertIn(text, self.read(name), self.read("err"))
