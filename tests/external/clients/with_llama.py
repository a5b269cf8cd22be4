"""Greedy text from the model that GGUF names, on llama.cpp's HIP back end and on its CPU one."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import tempfile
import time

PROMPT = (
    "<|im_start|>user\nWhat is the capital of France, and what is it known for?<|im_end|>\n"
    "<|im_start|>assistant\n"
)
TOKENS = 48
NEAR_TIE = 0.1  # In the logarithm of a probability.


def ask(path, method, resource, body=None):
    with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(path)
        connection.request(method, resource, body and json.dumps(body))
        return json.load(connection.getresponse())


def is_ready(path):
    with contextlib.suppress(OSError):
        return ask(path, "GET", "/health").get("status") == "ok"


def complete(*options):
    """The second answer counts, as the first gives wavejit time to compile."""
    request = {"prompt": PROMPT, "n_predict": TOKENS, "temperature": 0, "n_probs": 5}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        path = f"{folder}/llama.sock"
        command = ["llama-server", "-m", os.environ["GGUF"], "--host", path, "-c", "256", *options]
        with subprocess.Popen([*command, "--offline"]) as server:
            try:
                while not is_ready(path):
                    assert server.poll() is None, "the server ended"
                    time.sleep(0.2)
                ask(path, "POST", "/completion", request)
                return ask(path, "POST", "/completion", {**request, "cache_prompt": False})
            finally:
                server.kill()


cpu, gpu = complete("--device", "none"), complete("--device", "ROCm0", "-ngl", "99")
assert "Paris" in cpu["content"], cpu["content"]
same = 0
# Texts that never part must be equally long.
for expected, token in zip(*(each["completion_probabilities"] for each in (cpu, gpu)), strict=True):
    if token["id"] != expected["id"]:
        chances = {each["id"]: each["logprob"] for each in expected["top_logprobs"]}
        assert expected["logprob"] - chances[token["id"]] < NEAR_TIE, (expected, token)
        break
    same += 1
rates = [each["timings"]["predicted_per_second"] for each in (gpu, cpu)]
print(f"{same} of {cpu['tokens_predicted']} tokens are the same, and the text matches the host's")
print("{:.2f} tokens a second, against {:.1f} on the CPU back end".format(*rates))
