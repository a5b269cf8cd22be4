"""Reads a prompt and continues it greedily, in llama.cpp's server, which times both parts."""

from bench.apps import arguments, report
from llama_server import GREEDY, WITH_CHANCES, serving

# The model is sure of how this goes on. Back ends round quantised activations differently, so they
# would part at a token that is in doubt.
TEXT = (
    "The solar system has eight planets. The four that are nearest to the Sun are small and made of"
    " rock, and the four that are furthest away are giants, made of gas and ice. All of them go "
    "round the Sun in the same direction, and most of them have moons. In order of their distance "
    "from the Sun, the names of the eight planets are"
)
PROMPT_TOKENS = 64
NEW_TOKENS = 16


def main() -> None:
    on_gpu, rounds = arguments()
    with serving(on_gpu) as post:
        prompt = post("/tokenize", {"content": TEXT})["tokens"][-PROMPT_TOKENS:]
        request = {"prompt": prompt, "n_predict": NEW_TOKENS, "ignore_eos": True, **GREEDY}
        answers = [post("/completion", request) for _ in range(rounds)]
        result = answers[-1]["tokens"]
        if not on_gpu:  # Probabilities take time, so they have a request of their own.
            result = post("/completion", request | WITH_CHANCES)["completion_probabilities"]
    timings = [answer["timings"] for answer in answers]
    for each in timings:
        assert (each["prompt_n"], each["predicted_n"]) == (PROMPT_TOKENS, NEW_TOKENS), each
    parts = {"generating": "predicted_ms", "prompt": "prompt_ms"}
    report({part: [each[key] / 1e3 for each in timings] for part, key in parts.items()}, result)


main()
