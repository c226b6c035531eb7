"""A BERT as an int8 ONNX graph, built in memory from the stored weights.

Activations get a scale for each piece. ONNX Runtime's own dynamic quantization has one scale
for the batch, which would make a note's labels depend on the notes beside it.

The shipped graphs are named by a hash of their nodes and constants, in order. After a change to
either, or to their order, write the graphs again as `tests/ml/test_fast_path.py` says.
"""

from typing import Any

import numpy as np

from .onnx_session import CONTRIB, Graph
from .weights import SCALE_SUFFIX, Tensors, quantize

#: The name of BERT's word embeddings among its weights.
WORDS = "embeddings.word_embeddings.weight"
_FLOAT = 1  # ONNX's number for float32.


def bert_graph(config: dict[str, Any], tensors: Tensors) -> Graph:
    """Build a graph from batches of pieces to the hidden states of some of them.

    Each batch has `ids` (sequence, piece), `features` (sequence, piece, column) and the wanted
    `rows`, counted through all its sequences. The embedding tables are given with each run, so
    that they are not copied, and so that models with other words or features share a graph.

    config: The backbone's configuration, as transformers has it.
    tensors: The backbone's weights, compressed or not.
    """
    graph = _BertGraph(config, tensors)
    states = graph.embeddings()
    layer_count = config["num_hidden_layers"]
    for index in range(layer_count):
        states = graph.layer(states, f"encoder.layer.{index}", is_last=index == layer_count - 1)
    return graph


class _BertGraph(Graph):
    """Each method adds some nodes. It takes and gives the names of values in the graph.

    States have the shape (piece, 1, width), except in attention.
    """

    def __init__(self, config: dict[str, Any], tensors: Tensors) -> None:
        super().__init__(
            batch_inputs={"ids": "int64", "features": "int64", "rows": "int64"},
            shared_inputs={
                "words": tensors[WORDS].dtype.name,
                "word_scales": "float32",
                "feature_table": "float32",
                "positions": "float32",
            },
            output_type="float32",
        )
        self._config = config
        self._tensors = tensors
        # Activations are quantized to uint8, with 127 steps on each side of 128.
        self._zero_point = self.constant(np.array(128, np.uint8))
        self._one = self.constant(np.array(1, np.float32))
        self._step = self.constant(np.array(1 / 127, np.float32))
        self._rows_shape = self.integers(-1, 1, config["hidden_size"])
        ids_shape = self.node("Shape", "ids")
        self._sequences_shape = self.node("Concat", ids_shape, self.integers(-1), axis=0)
        flat_ids = self.node("Reshape", "ids", self.integers(-1))
        self._zero_points = self.zero_points(flat_ids)

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def weight(self, name: str) -> str:
        return self.constant(self._tensors[name])

    def zero_points(self, vector: str) -> str:
        """The zero point of each row, for as many rows as `vector` is long."""
        return self.node("Expand", self._zero_point, self.node("Shape", vector))

    def embeddings(self) -> str:
        """The sum of each piece's word, feature and position embeddings, normalized."""
        words = self.node("Cast", self.node("Gather", "words", "ids"), to=_FLOAT)
        words = self.node("Mul", words, self.node("Gather", "word_scales", "ids"))
        features = self.node("Gather", "feature_table", "features")
        features = self.node("ReduceSum", features, self.integers(2), keepdims=0)
        length = self.node("Shape", "ids", start=1)
        positions = self.node("Slice", "positions", self.integers(0), length)
        states = self.node("Add", self.node("Add", words, features), positions)
        states = self.node("Reshape", states, self._rows_shape)
        return self.layer_norm(states, "embeddings.LayerNorm")

    def layer(self, states: str, name: str, *, is_last: bool) -> str:
        """One transformer layer: attention, and then the feed-forward block."""
        attended = self.attention(states, f"{name}.attention.self")
        if is_last:
            # From here on no piece bears on another, so only the wanted ones go on.
            states = self.node("Gather", states, "rows")
            attended = self.node("Gather", attended, "rows")
            self._zero_points = self.zero_points("rows")
        states = self.output_block(states, attended, f"{name}.attention.output")
        wide = self.node(
            "BiasGelu",
            self.product(states, f"{name}.intermediate.dense"),
            self.weight(f"{name}.intermediate.dense.bias"),
            domain=CONTRIB,
        )
        return self.output_block(states, wide, f"{name}.output")

    def attention(self, states: str, name: str) -> str:
        layers = [f"{name}.{part}" for part in ("query", "key", "value")]
        together = self.node("Reshape", self.product(states, *layers), self._sequences_shape)
        query, key, value = self.nodes("Split", together, outputs=len(layers), axis=2)
        biases = np.concatenate([self._tensors[f"{layer}.bias"] for layer in layers])
        attended = self.node(
            "MultiHeadAttention",
            query,
            key,
            value,
            self.constant(biases),
            num_heads=self._config["num_attention_heads"],
            domain=CONTRIB,
        )
        return self.node("Reshape", attended, self._rows_shape)

    def output_block(self, residual: str, states: str, name: str) -> str:
        """A linear layer on `states`, added to `residual` and normalized."""
        states = self.product(states, f"{name}.dense")
        states = self.node("Add", states, self.weight(f"{name}.dense.bias"))
        return self.layer_norm(self.node("Add", states, residual), f"{name}.LayerNorm")

    def layer_norm(self, states: str, layer: str) -> str:
        """Layer normalization, made of instance normalization.

        The runtime's two operators for it each take five times as long in some of its versions.
        """
        no_scale = self.constant(np.array([1], np.float32))
        no_bias = self.constant(np.array([0], np.float32))
        epsilon = self._config["layer_norm_eps"]
        states = self.node("InstanceNormalization", states, no_scale, no_bias, epsilon=epsilon)
        states = self.node("Mul", states, self.weight(f"{layer}.weight"))
        return self.node("Add", states, self.weight(f"{layer}.bias"))

    def product(self, states: str, *layers: str) -> str:
        """Linear layers side by side, in integers and without their biases."""
        matrices, scales = zip(*(self._in_seven_bits(layer) for layer in layers), strict=True)
        matrix = self.constant(np.concatenate(matrices).T)
        column_scales = self.constant(np.concatenate(scales))
        rows, row_scales = self.quantized(states)
        # The operator takes one scale for all rows, so each row's own is applied afterwards.
        product = self.node(
            "MatMulIntegerToFloat",
            rows,
            matrix,
            self._one,
            column_scales,
            self._zero_point,
            domain=CONTRIB,
        )
        return self.node("Mul", product, row_scales)

    def quantized(self, states: str) -> tuple[str, str]:
        """The states in uint8, and for each row what one step stands for."""
        largest = self.node("ReduceMax", self.node("Abs", states), axes=[-1])
        scales = self.node("Mul", largest, self._step)
        flat_scales = self.node("Reshape", scales, self.integers(-1))
        return self.node("QuantizeLinear", states, flat_scales, self._zero_points, axis=0), scales

    def _in_seven_bits(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        """A layer's matrix in seven bits, and its scales.

        With eight, the quickest product saturates on x86 processors that lack VNNI.
        """
        matrix = self._tensors[f"{layer}.weight"]
        scales = self._tensors.get(f"{layer}.weight{SCALE_SUFFIX}")
        if scales is None:
            matrix, scales = quantize(matrix)
        # Halves round to even, so that the errors cancel.
        return np.rint(matrix * np.float32(0.5)).astype(np.int8), 2 * scales
