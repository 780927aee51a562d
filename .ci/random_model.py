"""Writes a one-block llama with random weights as a GGUF file, for tests that need a server but no sense."""

import argparse
import string

import gguf
import numpy as np

SPECIAL: list[str] = ["<unk>", "<s>", "</s>"]
VOCABULARY: list[str] = SPECIAL + [f"<0x{byte:02X}>" for byte in range(256)] + ["▁"]
SIZE: int = 64
TEMPLATE: str = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def preferences() -> np.ndarray:
    """How much each token is liked: ASCII, and most of all what ends a value, so that replies end."""
    liking = np.full(len(VOCABULARY), -2.0)
    for characters, weight in ((string.printable[:95], 0.0), ('"]}', 0.35)):
        liking[[len(SPECIAL) + ord(character) for character in characters]] = weight
    liking[SPECIAL.index("</s>")] = 0.4
    return liking


def add_weights(out: gguf.GGUFWriter) -> None:
    chance = np.random.default_rng(1)
    squares = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
    weights = {f"blk.0.{name}": chance.normal(scale=0.02, size=(SIZE, SIZE)) for name in squares}
    weights |= {name: np.ones(SIZE) for name in ["blk.0.attn_norm", "blk.0.ffn_norm", "output_norm"]}
    # Every token's first coordinate is 1, so the output's first column is added to every score.
    for name, first_column in (("token_embd", 1.0), ("output", preferences())):
        weights[name] = chance.normal(scale=0.02, size=(len(VOCABULARY), SIZE))
        weights[name][:, 0] = first_column
    for name, values in weights.items():
        out.add_tensor(f"{name}.weight", values.astype(np.float32))


def add_settings(out: gguf.GGUFWriter) -> None:
    out.add_file_type(gguf.LlamaFileType.ALL_F32)
    out.add_block_count(1)
    out.add_context_length(4096)
    out.add_embedding_length(SIZE)
    out.add_feed_forward_length(SIZE)
    out.add_head_count(2)
    out.add_head_count_kv(2)
    out.add_rope_dimension_count(SIZE // 2)
    out.add_layer_norm_rms_eps(1e-5)


def add_vocabulary(out: gguf.GGUFWriter) -> None:
    kind = gguf.TokenType
    out.add_tokenizer_model("llama")
    out.add_token_list(VOCABULARY)
    out.add_token_types([kind.UNKNOWN, kind.CONTROL, kind.CONTROL, *[kind.BYTE] * 256, kind.NORMAL])
    out.add_token_scores([0.0 for _ in VOCABULARY])
    for number, add in enumerate([out.add_unk_token_id, out.add_bos_token_id, out.add_eos_token_id]):
        add(number)
    out.add_chat_template(TEMPLATE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    out = gguf.GGUFWriter(parser.parse_args().output, "llama")
    add_settings(out)
    add_vocabulary(out)
    add_weights(out)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main()
