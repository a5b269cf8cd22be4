"""Drives llama.cpp's server on the model that GGUF names. It runs inside a stack."""

import contextlib
import functools
import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

NEAR_TIE = 0.1  # In the logarithm of a probability.
GREEDY = {"temperature": 0, "cache_prompt": False, "return_tokens": True}
WITH_CHANCES = {"n_probs": 5}


def ask(path: str, resource: str, body: Mapping[str, object] | None = None) -> Any:
    with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(path)
        connection.request("POST" if body else "GET", resource, json.dumps(body) if body else None)
        return json.load(connection.getresponse())


def is_ready(path: str) -> bool:
    with contextlib.suppress(OSError):
        return bool(ask(path, "/health").get("status") == "ok")
    return False


@contextlib.contextmanager
def serving(on_gpu: bool) -> Iterator[Callable[[str, Mapping[str, object]], Any]]:
    """Gives a function that posts to a resource. The server has run nothing yet."""
    device = ["--device", "ROCm0", "-ngl", "99"] if on_gpu else ["--device", "none"]
    options = ["-c", "256", "-t", str(len(os.sched_getaffinity(0))), "--no-warmup", "--offline"]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        path = f"{folder}/llama.sock"
        command = ["llama-server", "-m", os.environ["GGUF"], "--host", path, *options, *device]
        with subprocess.Popen(command, stdout=sys.stderr) as server:
            try:
                while not is_ready(path):
                    assert server.poll() is None, "the server ended"
                    time.sleep(0.2)
                yield functools.partial(ask, path)
            finally:
                server.terminate()


def agreeing_tokens(chances: Sequence[Any], tokens: Sequence[int]) -> int:
    """Texts may part only where the reference, whose `chances` these are, has a near tie."""
    # Texts that never part must be equally long.
    for same, (expected, token) in enumerate(zip(chances, tokens, strict=True)):
        if token != expected["id"]:
            rivals = {each["id"]: each["logprob"] for each in expected["top_logprobs"]}
            if token not in rivals or expected["logprob"] - rivals[token] >= NEAR_TIE:
                raise ValueError(f"token {same} is {token}, and the reference has {expected}")
            return same
    return len(tokens)
