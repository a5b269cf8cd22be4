"""make_gguf.py MODEL FILE: writes a Hugging Face model of SmolLM2's kind as GGUF, in halves."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

model, output = sys.argv[1:]
writer = gguf.GGUFWriter(output, "llama")
config = json.loads(Path(hf_hub_download(model, "config.json")).read_text())
SETTINGS = {
    "max_position_embeddings": writer.add_context_length,
    "hidden_size": writer.add_embedding_length,
    "num_hidden_layers": writer.add_block_count,
    "intermediate_size": writer.add_feed_forward_length,
    "num_attention_heads": writer.add_head_count,
    "num_key_value_heads": writer.add_head_count_kv,
    "rope_theta": writer.add_rope_freq_base,
    "rms_norm_eps": writer.add_layer_norm_rms_eps,
    "bos_token_id": writer.add_bos_token_id,
    "eos_token_id": writer.add_eos_token_id,
}
for key, add in SETTINGS.items():
    add(config[key])

tokenizer = json.loads(Path(hf_hub_download(model, "tokenizer.json")).read_text())
numbers, special = tokenizer["model"]["vocab"], {each["id"] for each in tokenizer["added_tokens"]}
kinds = gguf.TokenType.NORMAL, gguf.TokenType.CONTROL
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_add_bos_token(False)
writer.add_token_list(sorted(numbers, key=numbers.get))
writer.add_token_types([kinds[number in special] for number in range(len(numbers))])
writer.add_token_merges(tokenizer["model"]["merges"])

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
head = config["hidden_size"] // config["num_attention_heads"]
weights = Path(hf_hub_download(model, "model.safetensors")).read_bytes()
for name, tensor in sorted(safetensors.deserialize(weights)):
    assert tensor["dtype"] == "BF16", name
    bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
    values = bits.view(np.float32).reshape(tensor["shape"])
    if name.endswith(("q_proj.weight", "k_proj.weight")):
        # The model rotates a head's two halves against each other, and llama.cpp its neighbours.
        values = values.reshape(-1, 2, head // 2, values.shape[1]).swapaxes(1, 2)
        values = values.reshape(tensor["shape"])
    values = values.astype(np.float16) if values.ndim > 1 else values
    writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), values)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
