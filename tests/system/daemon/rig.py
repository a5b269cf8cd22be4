"""Daemons and clients in a runtime folder of their own."""

import contextlib
import json
import os
import select
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import harness

LIBRARY = harness.BUILD / "lib" / "libwavejit.so"
PATIENCE = 120


def eventually(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return result


def read_line(process):
    assert select.select([process.stdout], [], [], PATIENCE)[0], "the process said nothing"
    return process.stdout.readline().decode().strip()


def finish(process):
    """Closes its input, and returns its status, output and errors."""
    output, errors = process.communicate(timeout=PATIENCE)
    return process.returncode, output.decode(), errors.decode()


class Rig:
    def __init__(self, home):
        self.home = Path(home)
        self.folder = self.home / "run"
        self.socket = self.folder / "daemon.sock"
        self.env = {"XDG_RUNTIME_DIR": str(home), "WAVEJIT_RUNTIME_DIR": str(self.folder)}
        self.processes = []

    @property
    def worker(self):
        return harness.build_hip(Path(__file__).with_name("worker.hip"), "-O3")

    def run(self, *command, **env):
        return harness.execute(command, env=self.env | env)

    def wavejit(self, *arguments, **env):
        return self.run(harness.WAVEJIT, *arguments, **env)

    def spawn(self, *command, **env):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        words = [str(word) for word in command]
        process = subprocess.Popen(words, env=os.environ | self.env | env, bufsize=0, **pipes)
        self.processes.append(process)
        return process

    def connect(self):
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(PATIENCE)
        try:
            client.connect(str(self.socket))
        except OSError:
            client.close()
            return None
        return client

    def daemon(self, *options, program=harness.WAVEJIT, **env):
        process = self.spawn(program, "--daemon", *options, **env)
        assert eventually(lambda: self.connect() or process.poll() is not None)
        assert process.poll() is None, finish(process)
        return process

    def client(self, job, wait=True):
        process = self.spawn(harness.WAVEJIT, "--attach", self.worker, job)
        assert not wait or read_line(process) == "ready", finish(process)
        return process

    def status(self):
        return json.loads(self.wavejit("status", "--json").check().stdout)

    def config(self, content):
        path = self.home / "config.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path


@contextlib.contextmanager
def open_rig():
    # pytest's own folders can be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="wj-", dir="/tmp", ignore_cleanup_errors=True) as home:
        rig = Rig(home)
        try:
            yield rig
        finally:
            for process in rig.processes:
                with process:
                    process.kill()
