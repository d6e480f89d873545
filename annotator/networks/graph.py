"""Builds a transformer as an ONNX graph from its safetensors weights, so that running it needs no PyTorch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

Value = str | NDArray[Any]  # a node's output, or a constant
Shape = Sequence[int | str]

_MICROSOFT = "com.microsoft"
# Weights have seven bits, since with eight the sums of a processor without VNNI overflow.
_TOP_WEIGHT = 63
_TOP_INPUT = 127
_ZERO_INPUT = np.array(128, np.uint8)


def ints(*numbers: int) -> NDArray[np.int64]:
    return np.array(numbers, np.int64)


def scalar(number: float) -> NDArray[np.float32]:
    return np.array(number, np.float32)


class Graph:
    """Each method adds nodes and returns the name of their output. States are [batch, tokens, width]."""

    def __init__(self, weights: Path) -> None:
        self._weights = safe_open(weights, "np")
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(name), np.float32)

    def node(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        return self.nodes(1, operator, *inputs, **attributes)[0]

    def nodes(self, outputs: int, operator: str, *inputs: Value, **attributes: Any) -> list[str]:
        """One node with several outputs."""
        names = [f"{operator}-{len(self._nodes)}-{number}" for number in range(outputs)]
        self._nodes.append(helper.make_node(operator, list(map(self._named, inputs)), names, **attributes))
        return names

    def embedding(self, ids: str, name: str) -> str:
        """Rows of a table that is kept in half precision."""
        return self.node("Cast", self.node("Gather", self.weight(name).astype(np.float16), ids), to=TensorProto.FLOAT)

    def layer_norm(self, states: str, name: str, epsilon: float) -> str:
        scale, shift = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.node("LayerNormalization", states, scale, shift, epsilon=epsilon)

    def linear(self, states: str, *names: str) -> str:
        """The named layers side by side."""
        weight, bias = (np.concatenate([self.weight(f"{n}.{part}") for n in names]) for part in ("weight", "bias"))
        return self.affine(states, weight, bias)

    def affine(self, states: str, weight: NDArray[np.float32], bias: NDArray[np.float32]) -> str:
        """In 8-bit integers. Each token has a scale of its own, so no result depends on the rest of its batch."""
        steps = np.abs(weight).max(axis=1).clip(1e-12) / _TOP_WEIGHT
        whole = np.ascontiguousarray(np.rint(weight / steps[:, None]).astype(np.int8).T)
        peak = self.node("Max", self.node("ReduceMax", self.node("Abs", states), ints(-1)), scalar(1e-12))
        step = scalar(1 / _TOP_INPUT)
        rounded = self.node("QuantizeLinear", self.node("Div", states, peak), step, _ZERO_INPUT)
        product = self.node("MatMulIntegerToFloat", rounded, whole, step, steps, _ZERO_INPUT, domain=_MICROSOFT)
        return self.node("Add", self.node("Mul", product, peak), bias)

    def attention(self, states: str, projections: Sequence[str], heads: int) -> str:
        """Self-attention by the query, key and value `projections`."""
        query, key, value = self.nodes(3, "Split", self.linear(states, *projections), axis=-1, num_outputs=3)
        return self.attend(query, key, value, heads)

    def attend(self, query: Value, key: str, value: str, heads: int) -> str:
        return self.node("MultiHeadAttention", query, key, value, num_heads=heads, domain=_MICROSOFT)

    def feed_forward(self, states: str, inner: str, outer: str, approximate: bool = False) -> str:
        """With GELU, or its `approximate` form by tanh."""
        activation = "FastGelu" if approximate else "Gelu"
        return self.linear(self.node(activation, self.linear(states, inner), domain=_MICROSOFT), outer)

    def to_bytes(self, inputs: Mapping[str, tuple[type[np.generic], Shape]], output: str) -> bytes:
        given = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape)
            for name, (kind, shape) in inputs.items()
        ]
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "network", given, [result], self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_MICROSOFT, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())

    def _named(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        self._constants.append(numpy_helper.from_array(value, name := f"constant-{len(self._constants)}"))
        return name
