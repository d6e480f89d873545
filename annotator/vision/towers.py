"""SigLIP's two towers as ONNX graphs. Each gives one vector, and the two kinds of vector can be compared."""

from pathlib import Path

import numpy as np
from msgspec import Struct

from annotator.networks.graph import Graph, ints


class Tower(Struct, frozen=True):
    """As in the model's config.json, with the defaults of `transformers`."""

    hidden_size: int = 768
    num_attention_heads: int = 12
    num_hidden_layers: int = 12
    layer_norm_eps: float = 1e-6
    max_position_embeddings: int = 64  # of the text tower
    image_size: int = 224  # this and the next, of the vision tower
    patch_size: int = 16


def vision_graph(weights: Path, tower: Tower) -> bytes:
    """It takes one picture as [side, side, 3] bytes."""
    graph, side, patch, width = Graph(weights), tower.image_size, tower.patch_size, tower.hidden_size
    grid, name = side // patch, "vision_model.embeddings"
    patches = graph.node("Reshape", graph.node("Cast", "pixels", to=1), ints(grid, patch, grid, patch * 3))
    patches = graph.node("Reshape", graph.node("Transpose", patches, perm=[0, 2, 1, 3]), ints(1, grid * grid, -1))
    # The model wants levels from -1 to 1, which is folded into the first layer.
    kernel = graph.weight(f"{name}.patch_embedding.weight").transpose(2, 3, 1, 0).reshape(-1, width)
    shift = graph.weight(f"{name}.patch_embedding.bias") + graph.weight(f"{name}.position_embedding.weight")
    states = graph.node("Add", graph.node("MatMul", patches, kernel / np.float32(127.5)), shift - kernel.sum(axis=0))
    states = _encoder(graph, states, "vision_model.encoder", tower)
    states = graph.layer_norm(states, "vision_model.post_layernorm", tower.layer_norm_eps)

    # One learnt query pools the patches.
    name = "vision_model.head"
    weight, bias = (graph.weight(f"{name}.attention.in_proj_{part}") for part in ("weight", "bias"))
    query = graph.weight(f"{name}.probe") @ weight[:width].T + bias[:width]
    keys, values = graph.nodes(2, "Split", graph.affine(states, weight[width:], bias[width:]), axis=-1, num_outputs=2)
    pooled = graph.linear(graph.attend(query, keys, values, tower.num_attention_heads), f"{name}.attention.out_proj")
    pooled = _with_feed_forward(graph, pooled, f"{name}.layernorm", f"{name}.mlp", tower)
    return graph.to_bytes({"pixels": (np.uint8, [side, side, 3])}, pooled)


def text_graph(weights: Path, tower: Tower) -> bytes:
    """It takes one text as token ids. They must be padded to the full length, as they were in training."""
    graph, name, length = Graph(weights), "text_model.embeddings", tower.max_position_embeddings
    tokens = graph.embedding("ids", f"{name}.token_embedding.weight")
    states = graph.node("Add", tokens, graph.weight(f"{name}.position_embedding.weight"))
    last = graph.node("Gather", _encoder(graph, states, "text_model.encoder", tower), ints(length - 1), axis=1)
    pooled = graph.linear(
        graph.layer_norm(last, "text_model.final_layer_norm", tower.layer_norm_eps), "text_model.head"
    )
    return graph.to_bytes({"ids": (np.int64, [1, length])}, pooled)


def _encoder(graph: Graph, states: str, name: str, tower: Tower) -> str:
    for layer in (f"{name}.layers.{number}" for number in range(tower.num_hidden_layers)):
        normal = graph.layer_norm(states, f"{layer}.layer_norm1", tower.layer_norm_eps)
        mixed = graph.attention(normal, [f"{layer}.self_attn.{part}_proj" for part in "qkv"], tower.num_attention_heads)
        states = graph.node("Add", states, graph.linear(mixed, f"{layer}.self_attn.out_proj"))
        states = _with_feed_forward(graph, states, f"{layer}.layer_norm2", f"{layer}.mlp", tower)
    return states


def _with_feed_forward(graph: Graph, states: str, norm: str, name: str, tower: Tower) -> str:
    normal = graph.layer_norm(states, norm, tower.layer_norm_eps)
    return graph.node("Add", states, graph.feed_forward(normal, f"{name}.fc1", f"{name}.fc2", approximate=True))
