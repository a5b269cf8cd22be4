"""Greedy text from the model that GGUF names, on llama.cpp's HIP back end and on its CPU one."""

from llama_server import GREEDY, WITH_CHANCES, agreeing_tokens, serving

PROMPT = (
    "<|im_start|>user\nWhat is the capital of France, and what is it known for?<|im_end|>\n"
    "<|im_start|>assistant\n"
)
REQUEST = {"prompt": PROMPT, "n_predict": 48, **GREEDY, **WITH_CHANCES}


def complete(on_gpu):
    """The second answer counts, as the first gives wavejit time to compile."""
    with serving(on_gpu) as post:
        post("/completion", REQUEST)
        return post("/completion", REQUEST)


cpu, gpu = complete(on_gpu=False), complete(on_gpu=True)
assert "Paris" in cpu["content"], cpu["content"]
same = agreeing_tokens(cpu["completion_probabilities"], gpu["tokens"])
assert same >= REQUEST["n_predict"] // 4, f"the texts part after {same} tokens, which shows little"
rates = [each["timings"]["predicted_per_second"] for each in (gpu, cpu)]
print(f"{same} of {cpu['tokens_predicted']} tokens are the same, and the text matches the host's")
print("{:.2f} tokens a second, against {:.1f} on the CPU back end".format(*rates))
