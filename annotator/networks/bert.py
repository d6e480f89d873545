"""BERT's encoder as an ONNX graph."""

from pathlib import Path

import msgspec
import numpy as np

from annotator.networks.graph import Graph, ints

_PROJECTIONS = ("query", "key", "value")


class _Config(msgspec.Struct):
    model_type: str
    num_hidden_layers: int
    num_attention_heads: int
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-12


def build_bert(weights: Path, config_file: Path) -> bytes:
    """A graph from `input_ids` to each token's last state. The texts of a batch have one length, and no padding."""
    config, graph = msgspec.json.decode(config_file.read_bytes(), type=_Config), Graph(weights)
    if (config.model_type, config.hidden_act) != ("bert", "gelu"):
        raise ValueError(f"it is a {config.model_type} model, and only BERT's safetensors can be run")

    def add_and_norm(states: str, change: str, layer: str) -> str:
        return graph.layer_norm(graph.node("Add", states, change), f"{layer}.LayerNorm", config.layer_norm_eps)

    first_type = graph.weight("embeddings.token_type_embeddings.weight")[0]
    positions = graph.weight("embeddings.position_embeddings.weight") + first_type
    used = graph.node("Slice", positions, ints(0), graph.node("Shape", "input_ids", start=1))
    states = add_and_norm(graph.embedding("input_ids", "embeddings.word_embeddings.weight"), used, "embeddings")
    for number in range(config.num_hidden_layers):
        layer = f"encoder.layer.{number}"
        projections = [f"{layer}.attention.self.{name}" for name in _PROJECTIONS]
        attended = graph.attention(states, projections, config.num_attention_heads)
        output = f"{layer}.attention.output"
        states = add_and_norm(states, graph.linear(attended, f"{output}.dense"), output)
        change = graph.feed_forward(states, f"{layer}.intermediate.dense", f"{layer}.output.dense")
        states = add_and_norm(states, change, f"{layer}.output")
    return graph.to_bytes({"input_ids": (np.int64, ("batch", "tokens"))}, states)
