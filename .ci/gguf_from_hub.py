"""Repacks a SmolLM2 model from Hugging Face as a 16-bit GGUF file, which llama.cpp can serve."""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import huggingface_hub
import numpy as np
import safetensors

# Each GGUF setting, and its key in the model's config.json.
SETTINGS: dict[str, str] = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "head_count": "num_attention_heads",
    "head_count_kv": "num_key_value_heads",
    "layer_norm_rms_eps": "rms_norm_eps",
    "rope_freq_base": "rope_theta",
}
FILES: list[str] = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def add_vocabulary(out: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    by_id = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list([by_id[number] for number in range(len(by_id))])
    out.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)


def add_weights(out: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    renaming = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    # llama.cpp rotates rows 0 and 1 of a head together, where the source rotates 0 and head / 2.
    paired = np.arange(head).reshape(2, -1).T.ravel()
    for source, stored in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        assert stored["dtype"] == "BF16", f"{source} is {stored['dtype']}"
        # A bfloat16 is the top half of a float32.
        bits = np.frombuffer(stored["data"], np.uint16).astype(np.uint32) << 16
        values = bits.view(np.float32).reshape(stored["shape"])
        if ".q_proj." in source or ".k_proj." in source:
            values = np.concatenate([values[top + paired] for top in range(0, len(values), head)])
        target = renaming.get_name(source.removesuffix(".weight")) + ".weight"
        out.add_tensor(target, values.astype(np.float16) if values.ndim > 1 else values)


def repack(folder: Path, file: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    out = gguf.GGUFWriter(file, arch="llama")
    for setting, key in SETTINGS.items():
        getattr(out, f"add_{setting}")(config[key])
    add_vocabulary(out, folder)
    add_weights(out, folder, config)
    for write in (out.write_header_to_file, out.write_kv_data_to_file, out.write_tensors_to_file):
        write()
    out.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="such as HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    downloads = [huggingface_hub.hf_hub_download(options.model, name) for name in FILES]
    repack(Path(downloads[0]).parent, options.file)
