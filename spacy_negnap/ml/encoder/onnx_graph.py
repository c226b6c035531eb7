"""A BERT as an int8 ONNX graph, built in memory from the stored weights.

Activations get a scale for each piece. ONNX Runtime's own dynamic quantization has one scale
for the batch, which would make a note's labels depend on the notes beside it.
"""

from typing import Any, NamedTuple

import numpy as np

from .onnx_session import CONTRIB, Graph
from .weights import SCALE_SUFFIX, Tensors, quantize

WORDS = "embeddings.word_embeddings.weight"
_FLOAT = 1  # ONNX's number for float32.


def bert_graph(config: dict[str, Any], tensors: Tensors) -> Graph:
    """A graph from batches of pieces to the hidden states of some of them.

    config: the backbone's, as transformers has it.
    tensors: the backbone's weights.

    Each batch has `ids` (sequence, piece), `features` (sequence, piece, column) and the wanted
    `rows`, counted through all its sequences. The embedding tables are given with each run, so
    that they are not copied, and so that models with other words or features share a graph.
    """
    graph = _BertGraph(config, tensors)
    states = graph.embedded()
    last = config["num_hidden_layers"] - 1
    for index in range(last + 1):
        states = graph.layer(states, f"encoder.layer.{index}", is_last=index == last)
    return graph


class _Quantized(NamedTuple):
    values: str
    #: What one step of the values stands for, in each row.
    steps: str


class _BertGraph(Graph):
    """States have the shape (piece, 1, width), except in attention."""

    def __init__(self, config: dict[str, Any], tensors: Tensors) -> None:
        batch = dict.fromkeys(("ids", "features", "rows"), "int64")
        tables = dict.fromkeys(("word_scales", "feature_table", "positions"), "float32")
        super().__init__(batch, {"words": tensors[WORDS].dtype.name, **tables}, "float32")
        self._config, self._tensors = config, tensors
        self._width = config["hidden_size"]
        self._middle = self.constant(np.array(128, np.uint8))
        self._one = self.constant(np.array(1, np.float32))
        self._step = self.constant(np.array(1 / 127, np.float32))
        self._as_rows = self.integers(-1, 1, self._width)
        self._as_sequences = self.node(
            "Concat", self.node("Shape", "ids"), self.integers(-1), axis=0
        )
        self._middles = self.middles(self.node("Reshape", "ids", self.integers(-1)))

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def middles(self, vector: str) -> str:
        """The zero point of each row, for as many rows as `vector` is long."""
        return self.node("Expand", self._middle, self.node("Shape", vector))

    def weight(self, name: str) -> str:
        return self.constant(self._tensors[name])

    def embedded(self) -> str:
        words = self.node("Cast", self.node("Gather", "words", "ids"), to=_FLOAT)
        words = self.node("Mul", words, self.node("Gather", "word_scales", "ids"))
        features = self.node("Gather", "feature_table", "features")
        features = self.node("ReduceSum", features, self.integers(2), keepdims=0)
        length = self.node("Shape", "ids", start=1)
        positions = self.node("Slice", "positions", self.integers(0), length)
        states = self.node("Add", self.node("Add", words, features), positions)
        return self.normalized(self.node("Reshape", states, self._as_rows), "embeddings.LayerNorm")

    def normalized(self, states: str, layer: str) -> str:
        """The runtime's two layer normalizations each take five times as long in some version."""
        unchanged = (self.constant(np.array([value], np.float32)) for value in (1, 0))
        epsilon = self._config["layer_norm_eps"]
        states = self.node("InstanceNormalization", states, *unchanged, epsilon=epsilon)
        states = self.node("Mul", states, self.weight(f"{layer}.weight"))
        return self.node("Add", states, self.weight(f"{layer}.bias"))

    def quantized(self, states: str) -> _Quantized:
        largest = self.node("ReduceMax", self.node("Abs", states), axes=[-1])
        steps = self.node("Mul", largest, self._step)
        flat = self.node("Reshape", steps, self.integers(-1))
        return _Quantized(self.node("QuantizeLinear", states, flat, self._middles, axis=0), steps)

    def product(self, states: str, *layers: str) -> str:
        """Linear layers side by side, without their biases."""
        matrices, scales = zip(*map(self._in_seven_bits, layers), strict=True)
        values = self.constant(np.concatenate(matrices).T)
        weights = values, self._one, self.constant(np.concatenate(scales))
        rows = self.quantized(states)
        product = self.node(
            "MatMulIntegerToFloat", rows.values, *weights, self._middle, domain=CONTRIB
        )
        return self.node("Mul", product, rows.steps)

    def _in_seven_bits(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        """With eight, the quickest product saturates on x86 processors that lack VNNI."""
        matrix = self._tensors[f"{layer}.weight"]
        scale = self._tensors.get(f"{layer}.weight{SCALE_SUFFIX}")
        if scale is None:
            matrix, scale = quantize(matrix)
        # Halves round to even, so that the errors cancel.
        return np.rint(matrix * np.float32(0.5)).astype(np.int8), 2 * scale

    def attended(self, states: str, name: str) -> str:
        layers = [f"{name}.{part}" for part in ("query", "key", "value")]
        together = self.node("Reshape", self.product(states, *layers), self._as_sequences)
        attended = self.node(
            "MultiHeadAttention",
            *self.nodes("Split", together, outputs=len(layers), axis=2),
            self.constant(np.concatenate([self._tensors[f"{layer}.bias"] for layer in layers])),
            num_heads=self._config["num_attention_heads"],
            domain=CONTRIB,
        )
        return self.node("Reshape", attended, self._as_rows)

    def added_to(self, residual: str, states: str, block: str) -> str:
        states = self.product(states, f"{block}.dense")
        states = self.node("Add", states, self.weight(f"{block}.dense.bias"))
        return self.normalized(self.node("Add", states, residual), f"{block}.LayerNorm")

    def layer(self, states: str, name: str, *, is_last: bool) -> str:
        attended = self.attended(states, f"{name}.attention.self")
        if is_last:  # From here on no piece bears on another, so only the wanted ones go on.
            states, attended = (self.node("Gather", rows, "rows") for rows in (states, attended))
            self._middles = self.middles("rows")
        states = self.added_to(states, attended, f"{name}.attention.output")
        wide = self.node(
            "BiasGelu",
            self.product(states, f"{name}.intermediate.dense"),
            self.weight(f"{name}.intermediate.dense.bias"),
            domain=CONTRIB,
        )
        return self.added_to(states, wide, f"{name}.output")
