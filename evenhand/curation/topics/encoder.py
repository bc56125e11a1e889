"""A BERT encoder with mean pooling, as an int8 ONNX graph made from the model's own weights.

Ready-made int8 exports scale a whole batch by its largest value, so a text's vector depends on the texts
beside it. Here each token has its own scale, and a batch holds texts of one length, so nothing is padded.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# Processors without VNNI add two products in 16 bits, which weights of a full 8 bits would overflow.
_WEIGHT_RANGE = 63
# GELU never falls below -0.17, so its output needs few of the 256 levels under zero.
_GELU_FLOOR = 0.17
_GELU_ZERO = 16
_FUSED = "com.microsoft"


def load_encoder(
    config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]
) -> Callable[[NDArray[np.intp]], Floats]:
    """A function from token ids, one row per text, to one vector per text. Each call uses one core."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would plan afresh for every shape
    # The optimiser would bring in SkipLayerNormalization, which is three times as slow as its parts.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    model = _Graph(config, weights).serialise()
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    # The look-up stays outside the graph: a multilingual vocabulary is 380 MB, and would be copied twice.
    vocabulary = weights["embeddings.word_embeddings.weight"]
    places = weights["embeddings.position_embeddings.weight"].astype(np.float32)
    places += weights["embeddings.token_type_embeddings.weight"][0]

    def encode(ids: NDArray[np.intp]) -> Floats:
        (states,) = session.run(None, {"tokens": vocabulary[ids] + places[: ids.shape[1]]})
        pooled: Floats = states.mean(axis=1)
        return pooled

    return encode


class _Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> None:
        self.config, self.weights = config, weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def serialise(self) -> bytes:
        from onnx import TensorProto, helper

        states = self.norm("tokens", "embeddings.LayerNorm")
        for index in range(self.config["num_hidden_layers"]):
            states = self.layer(states, f"encoder.layer.{index}")
        shape = ["texts", "length", self.config["hidden_size"]]
        tokens, result = (
            helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n in ("tokens", states)
        )
        graph = helper.make_graph(self.nodes, "encoder", [tokens], [result], self.constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())

    def layer(self, states: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        biases = np.concatenate([self.weights[f"{part}.bias"] for part in parts], dtype=np.float32)
        heads = self.config["num_attention_heads"]
        mixed = self.node(
            "MultiHeadAttention", *self.products(states, *parts), biases, num_heads=heads, domain=_FUSED
        )
        (change,) = self.products(mixed, f"{name}.attention.output.dense")
        states = self.add_and_norm(change, states, f"{name}.attention.output")
        (inner,) = self.products(states, f"{name}.intermediate.dense")
        inner = self.node("BiasGelu", inner, self.weight(f"{name}.intermediate.dense.bias"), domain=_FUSED)
        (change,) = self.products(inner, f"{name}.output.dense", after_gelu=True)
        return self.add_and_norm(change, states, f"{name}.output")

    def products(self, states: str, *names: str, after_gelu: bool = False) -> list[str]:
        """`states` times each named matrix, in integers, without the bias."""
        zero = np.uint8(_GELU_ZERO if after_gelu else 128)
        least_step = np.float32(_GELU_FLOOR / _GELU_ZERO if after_gelu else 1e-8)
        peak = self.node("ReduceMax", states if after_gelu else self.node("Abs", states), np.array([2]))
        step = self.node("Max", self.node("Div", peak, np.float32(255 - zero)), least_step)
        scaled = self.node("Mul", states, self.node("Reciprocal", step))
        levels = self.node("QuantizeLinear", scaled, np.float32(1), zero)
        results = []
        for name in names:
            matrix = self.weight(f"{name}.weight").T
            steps = np.abs(matrix).max(axis=0) / _WEIGHT_RANGE + np.float32(1e-12)
            rounded = np.rint(matrix / steps).astype(np.int8)
            product = self.node(
                "MatMulIntegerToFloat", levels, rounded, np.float32(1), steps, zero, domain=_FUSED
            )
            results.append(self.node("Mul", product, step))
        return results

    def add_and_norm(self, change: str, states: str, name: str) -> str:
        change = self.node("Add", change, self.weight(f"{name}.dense.bias"))
        return self.norm(self.node("Add", change, states), f"{name}.LayerNorm")

    def norm(self, states: str, name: str) -> str:
        scale, shift = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.node("LayerNormalization", states, scale, shift, epsilon=self.config["layer_norm_eps"])

    def weight(self, name: str) -> Floats:
        return np.asarray(self.weights[name], np.float32)

    def node(self, kind: str, *inputs: str | NDArray[Any] | np.generic, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        result = f"{kind}{len(self.nodes)}"
        names = [given if isinstance(given, str) else f"{result}.{at}" for at, given in enumerate(inputs)]
        for name, given in zip(names, inputs, strict=True):
            if not isinstance(given, str):
                self.constants.append(numpy_helper.from_array(np.asarray(given), name))
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result
