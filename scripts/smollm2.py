"""`python scripts/smollm2.py FILE` downloads SmolLM2-360M-Instruct, and writes it as a GGUF file for llama.cpp.

It needs `gguf`, `huggingface_hub` and `safetensors`. The converter of llama.cpp would need PyTorch as well.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy
import safetensors
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def convert(fetch: Callable[[str], bytes], file: Path) -> None:
    config = json.loads(fetch("config.json"))
    writer = gguf.GGUFWriter(file, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, json.loads(fetch("tokenizer.json")), config)
    writer.add_chat_template(json.loads(fetch("tokenizer_config.json"))["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in sorted(safetensors.deserialize(fetch("model.safetensors"))):
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), _weights(name, tensor, config))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_name(MODEL)
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)  # A build without AVX runs 16 bits three times slower.
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {added["content"] for added in tokenizer["added_tokens"] if added["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _weights(name: str, tensor: dict[str, Any], config: dict[str, Any]) -> numpy.ndarray:
    # NumPy has no bfloat16, which is the upper half of a float32.
    halves = numpy.frombuffer(tensor["data"], numpy.uint16)
    weights = (halves.astype(numpy.uint32) << 16).view(numpy.float32).reshape(tensor["shape"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}.get(name.split(".")[-2])
    if heads:  # llama.cpp rotates neighbouring rows of a head, where the original rotates its two halves.
        weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
    return weights


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    file = Path(sys.argv[1])
    unfinished = file.with_suffix(".part")
    try:
        convert(lambda name: Path(hf_hub_download(MODEL, name)).read_bytes(), unfinished)
    except OSError as error:
        sys.exit(f"Could not make {file} from {MODEL}: {error}\nCheck the connection and the disk, and run this again.")
    unfinished.replace(file)


if __name__ == "__main__":
    main()
