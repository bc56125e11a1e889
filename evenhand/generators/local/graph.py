"""Write a model of the Llama family as an int8 ONNX graph.

The graph maps `tokens` (rows, new tokens) to the `logits` of each row's last token. It updates the attention
cache in place, and each row has a length of its own, so replies can join and leave at any step.
"""

from math import gcd
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from evenhand.generators.local.quantise import quantise, rotate, signs

# Raise this with any change to the graph or its weights.
FORMAT = 2
# Normalised and rotated activations are close to standard normal, so one fixed step suits them all.
_STEP = 4 / 127
_MICROSOFT = "com.microsoft"


def write_graph(model: Any, path: Path) -> None:
    with path.with_name("weights").open("wb") as weights, torch.inference_mode():
        onnx.save(_Graph(model, weights).build(), path)


class _Graph:
    """Values are (rows, tokens, channels). The residual stream is kept rotated from end to end."""

    def __init__(self, model: Any, weights: BinaryIO) -> None:
        self._model, self._config, self._weights = model, model.config, weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._stream = signs(model.config.hidden_size)
        self._head = signs(model.model.layers[0].self_attn.head_dim)
        self._block = signs(gcd(model.config.intermediate_size, 32))
        self._ones = self._constant(torch.ones(model.config.hidden_size))
        self._zero = self._constant(np.uint8(128))

    def build(self) -> Any:
        body = self._model.model
        positions = torch.arange(self._config.max_position_embeddings)[None]
        angles = body.rotary_emb(torch.zeros(1), positions)
        self._rotary = [self._constant(each[0, :, : len(self._head) // 2]) for each in angles]
        table = torch.cat(
            [rotate(part, self._stream).half() for part in body.embed_tokens.weight.split(4096)]
        )
        x = self._op("Cast", self._op("Gather", self._constant(table), "tokens"), to=TensorProto.FLOAT)
        for number, layer in enumerate(body.layers):
            heads = self._attend(x, layer, number)
            if layer is body.layers[-1]:
                last = self._constant(np.array([-1]))
                x, heads = (self._op("Gather", each, last, axis=1) for each in (x, heads))
            x = self._op("Add", x, self._write(heads, layer.self_attn.o_proj, self._head))
            x = self._op("Add", x, self._feed_forward(x, layer))
        logits = self._read(self._normalise(x), body.norm, self._model.lm_head.weight)
        self._nodes.append(helper.make_node("Identity", [logits], ["logits"]))

        value = helper.make_tensor_value_info
        shape = ["rows", self._config.num_key_value_heads, "capacity", len(self._head)]
        caches = range(2 * len(body.layers))
        inputs = [
            value("tokens", TensorProto.INT64, ["rows", "new"]),
            value("last_positions", TensorProto.INT32, ["rows"]),
            value("longest", TensorProto.INT32, []),
            *(value(f"past{number}", TensorProto.FLOAT, shape) for number in caches),
        ]
        outputs = [
            value("logits", TensorProto.FLOAT, ["rows", 1, self._config.vocab_size]),
            *(value(f"present{number}", TensorProto.FLOAT, shape) for number in caches),
        ]
        graph = helper.make_graph(self._nodes, "model", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=11)

    def _attend(self, x: str, layer: Any, number: int) -> str:
        attention, norm, normal = layer.self_attn, layer.input_layernorm, self._normalise(x)
        parts = [attention.q_proj, attention.k_proj, attention.v_proj]
        weights = [part.weight.float() for part in parts]
        biases = [torch.zeros(len(part.weight)) if part.bias is None else part.bias.float() for part in parts]
        # Attention only averages the values, so rotating them rotates its output.
        weights[2], biases[2] = rotate(weights[2].T, self._head).T, rotate(biases[2], self._head)
        if hasattr(attention, "q_norm"):
            qkv = [self._read(normal, norm, *each) for each in zip(weights, biases, strict=True)]
            for index, gain in enumerate((attention.q_norm.weight, attention.k_norm.weight)):
                heads = self._rms(self._split(qkv[index], len(self._head)), self._constant(gain.float()))
                qkv[index] = self._join(heads)
        else:
            qkv = [self._read(normal, norm, torch.cat(weights), torch.cat(biases)), "", ""]
        caches = (2 * number, 2 * number + 1)
        output = self._op(
            "GroupQueryAttention",
            *[*qkv, *(f"past{each}" for each in caches), "last_positions", "longest", *self._rotary],
            domain=_MICROSOFT,
            num_heads=self._config.num_attention_heads,
            kv_num_heads=self._config.num_key_value_heads,
            do_rotary=1,
        )
        self._nodes[-1].output.extend(f"present{each}" for each in caches)
        return output

    def _feed_forward(self, x: str, layer: Any) -> str:
        mlp, norm, normal = layer.mlp, layer.post_attention_layernorm, self._normalise(x)
        gate, up = (self._read(normal, norm, part.weight, part.bias) for part in (mlp.gate_proj, mlp.up_proj))
        # QuickGelu with alpha 1 is SiLU.
        hidden = self._op("Mul", self._op("QuickGelu", gate, domain=_MICROSOFT, alpha=1.0), up)
        # No weight can absorb a rotation after the activation, so this small one runs with the model.
        matrix = self._constant(rotate(torch.eye(len(self._block)), self._block))
        hidden = self._join(self._op("MatMul", self._split(hidden, len(self._block)), matrix))
        return self._write(hidden, mlp.down_proj, self._block)

    def _normalise(self, x: str) -> str:
        step = self._constant(np.float32(_STEP))
        return self._op("QuantizeLinear", self._rms(x, self._ones), step, self._zero)

    def _read(self, normal: str, norm: Any, weight: Any, bias: Any = None) -> str:
        """A projection from the stream. It takes over the norm's gain, which a rotation cannot pass."""
        gain = norm.weight.float() * _STEP
        parts = [quantise(rotate(part * gain, self._stream)) for part in weight.split(4096)]
        integers, scales = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        return self._multiply(normal, integers, scales, bias)

    def _write(self, x: str, linear: Any, flips: Any) -> str:
        """A projection into the stream. Each token has its own scale, so no row affects another."""
        peak = self._op("ReduceMax", self._op("Abs", x), self._constant(np.array([-1])))
        peak = self._op("Max", peak, self._constant(np.float32(1e-20)))
        step = self._constant(np.float32(1 / 127))
        rounded = self._op("QuantizeLinear", self._op("Div", x, peak), step, self._zero)
        weight = rotate(rotate(linear.weight, flips).T, self._stream).T
        output = self._op("Mul", self._multiply(rounded, *quantise(weight / 127)), peak)
        if linear.bias is None:
            return output
        return self._op("Add", output, self._constant(rotate(linear.bias, self._stream)))

    def _multiply(self, x: str, integers: Any, scales: Any, bias: Any = None) -> str:
        inputs = [x, *map(self._constant, (integers, np.float32(1), scales)), self._zero]
        if bias is not None and bias.any():
            inputs += ["", self._constant(bias.float())]
        return self._op("MatMulIntegerToFloat", *inputs, domain=_MICROSOFT)

    def _rms(self, x: str, gain: str) -> str:
        return self._op("RMSNormalization", x, gain, epsilon=self._config.rms_norm_eps)

    def _split(self, x: str, size: int) -> str:
        return self._op("Reshape", x, self._constant(np.array([0, 0, -1, size])))

    def _join(self, x: str) -> str:
        return self._op("Reshape", x, self._constant(np.array([0, 0, -1])))

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def _constant(self, values: Any) -> str:
        name = f"constant{len(self._constants)}"
        tensor = numpy_helper.from_array(
            np.asarray(values.detach() if torch.is_tensor(values) else values), name
        )
        # An ONNX file holds at most 2 GB, so the weights go beside it, aligned for memory mapping.
        if len(data := tensor.raw_data) > 1024:
            offset = self._weights.seek(-self._weights.tell() % 4096, 1)
            self._weights.write(data)
            tensor = TensorProto(name=name, dims=tensor.dims, data_type=tensor.data_type)
            tensor.data_location = TensorProto.EXTERNAL
            for key, value in (("location", "weights"), ("offset", offset), ("length", len(data))):
                tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return name
