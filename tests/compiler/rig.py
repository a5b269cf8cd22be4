"""Runs service_client.c against the compiler process, with mock_compile.c in place of LLVM."""

import contextlib
import functools
import os
import select
import subprocess
import tempfile
import time
from pathlib import Path

import harness

CLIENT = harness.BUILD / "tests" / "compiler" / "service_client"
MOCK = harness.BUILD / "tests" / "compiler" / "mock_compiler"
PATIENCE = 60


@functools.cache
def compile_object(text, *command):
    command = command or ("gcc", "-O2", "-fPIE", "-fno-stack-protector", "-c", "-xc")
    with tempfile.NamedTemporaryFile() as output:
        subprocess.run([*command, "-", "-o", output.name], input=text, text=True, check=True)
        return Path(output.name).read_bytes()


def adder(amount=1, padding=1):
    """An object whose function adds `amount`, beside `padding` bytes of constants."""
    text = f"const char padding[{padding}] = {{1}}; long unit(long x) {{ return x + {amount}; }}"
    return compile_object(text)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Client:
    def __init__(self, rig, command, env, **options):
        self.rig = rig
        self.log = rig.new_file()
        with self.log.open("w") as stderr:
            self.process = subprocess.Popen(
                command,
                env={name: str(value) for name, value in env.items() if value is not None},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                bufsize=0,
                **options,
            )

    def tell(self, command, slot=0, number=0, file=""):
        self.process.stdin.write(f"{command} {slot} {number} {file}\n".encode())

    def answer(self):
        """None if the client has ended."""
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "no answer"
        line = self.process.stdout.readline()
        return int(line) if line else None

    def ask(self, *words):
        self.tell(*words)
        return self.answer()

    def now(self, slot, request):
        """Returns the code's address."""
        return self.ask("now", slot, 10, request)

    def order(self, slot, request, instructions=10):
        return self.ask("order", slot, instructions, request)

    def insist(self, slot, until=None):
        """Keeps wanting an order until it is ready or `until` holds."""
        return eventually(lambda: self.ask("want", slot, 10**5) or (until and until()))

    def call(self, slot, argument):
        return self.ask("call", slot, argument)

    def messages(self):
        return self.log.read_text().splitlines()

    def maps(self):
        return Path(f"/proc/{self.process.pid}/maps").read_text().splitlines()

    def finish(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE)


class Rig:
    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache"
        self.clients = []
        self.files = 0
        self.env = {name: value for name, value in os.environ.items() if "WAVEJIT" not in name} | {
            "HOME": folder / "no-home",
            "XDG_CACHE_HOME": None,
            "WAVEJIT_CACHE_DIR": self.cache,
            "WAVEJIT_COMPILER": MOCK,
            "MOCK_LOG": self.new_file(),
            "MOCK_GATE": folder / "gate",
        }

    def new_file(self, content=b""):
        self.files += 1
        path = self.folder / f"file{self.files}"
        path.write_bytes(content)
        return path

    def request(self, tag="a", code=None, verb="work", number=0):
        return self.new_file(f"{verb} {number} {tag}\n".encode() + (code or adder()))

    def start(self, *launcher, options=None, **env):
        """Starts a client, behind a launcher such as wavejit if one is given."""
        self.clients.append(Client(self, [*launcher, CLIENT], self.env | env, **(options or {})))
        return self.clients[-1]

    def run(self, request, *launcher, **env):
        """Has a client of its own run an adder's request, and returns its messages."""
        client = self.start(*launcher, **env)
        assert client.now(0, request), client.messages()
        assert client.call(0, 41) == 42
        assert client.finish() == 0
        return client.messages()

    def _notes(self):
        return [line.split() for line in self.env["MOCK_LOG"].read_text().splitlines()]

    def compiled(self):
        """The tags of the requests that have reached the compiler, in order."""
        return [note[4] for note in self._notes()]

    def workers(self):
        return [int(note[0]) for note in self._notes()]

    def compilers(self):
        return [int(note[1]) for note in self._notes()]

    def open_gate(self):
        """Lets requests with the verb "hold" finish."""
        self.env["MOCK_GATE"].touch()

    def entries(self, folder=None):
        return set((folder or self.cache).glob("*.code*"))

    def close(self):
        self.open_gate()
        for client in self.clients:
            client.process.kill()
            client.process.wait()
            with contextlib.suppress(BrokenPipeError):
                client.process.stdin.close()
            client.process.stdout.close()
