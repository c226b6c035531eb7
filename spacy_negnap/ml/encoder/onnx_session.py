"""Run a list of operators in ONNX Runtime.

A graph holds no weights, which are handed to the runtime beside it. Importing `onnx` takes half
a second, so the graphs of the bundled models' shapes are shipped, each named by its hash.
"""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

CONTRIB = "com.microsoft"
SHIPPED_GRAPHS = Path(__file__).with_name("graphs")
_OPERATOR_SETS = {"": 17, CONTRIB: 1}
_FILE_VERSION = 8


class Graph:
    """Its nodes run once for each of a list of batches, and it lists what the last node gives.

    The whole list is one call, so the GIL is not needed between the batches.

    batch_inputs: the name and type of each input that is a list, with an array for each batch.
    shared_inputs: the same for each input that is one array for all batches.
    output_type: the type of the results.
    """

    def __init__(
        self, batch_inputs: dict[str, str], shared_inputs: dict[str, str], output_type: str
    ) -> None:
        self._batch_inputs, self._shared_inputs = batch_inputs, shared_inputs
        self._output_type = output_type
        self._nodes: list[tuple[str, tuple[str, ...], list[str], dict[str, Any]]] = []
        self._constants: dict[str, NDArray[Any]] = {}

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants[name] = np.asarray(value, order="C")
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Add an operator, and give the name of its result."""
        return self.nodes(operator, *inputs, outputs=1, **attributes)[0]

    def nodes(self, operator: str, *inputs: str, outputs: int, **attributes: Any) -> list[str]:
        """As `node`, for an operator with several results."""
        names = [f"node{len(self._nodes)}.{number}" for number in range(outputs)]
        self._nodes.append((operator, inputs, names, attributes))
        return names

    @property
    def path(self) -> Path:
        inputs = self._batch_inputs, self._shared_inputs, self._output_type
        constants = [
            value.tolist() if _is_inline(value) else (value.dtype.name, value.shape)
            for value in self._constants.values()
        ]
        digest = hashlib.sha256(repr((inputs, self._nodes, constants)).encode()).hexdigest()
        return SHIPPED_GRAPHS / f"{digest[:16]}.onnx"

    def to_bytes(self) -> bytes:
        from onnx import TensorProto, helper, numpy_helper

        def code(name: str) -> int:
            return helper.np_dtype_to_tensor_dtype(np.dtype(name))

        def arrays(types: dict[str, str]) -> list[Any]:
            return [helper.make_tensor_value_info(n, code(t), None) for n, t in types.items()]

        def lists(types: dict[str, str]) -> list[Any]:
            describe = helper.make_tensor_sequence_value_info
            return [describe(name, code(of), None) for name, of in types.items()]

        def stored(name: str, value: NDArray[Any]) -> Any:
            if _is_inline(value):
                return numpy_helper.from_array(value, name)
            return TensorProto(
                name=name,
                dims=value.shape,
                data_type=code(value.dtype.name),
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": "location", "value": name}],
            )

        # Inside the loop, an input of one batch may not have the name of the whole list.
        own = {name: f"batch.{name}" for name in self._batch_inputs}
        nodes = [
            helper.make_node(operator, [own.get(i, i) for i in inputs], outputs, **attributes)
            for operator, inputs, outputs, attributes in self._nodes
        ]
        takes = arrays({own[name]: of for name, of in self._batch_inputs.items()})
        body = helper.make_graph(
            nodes, "batch", takes, arrays({nodes[-1].output[0]: self._output_type})
        )
        graph = helper.make_graph(
            [helper.make_node("SequenceMap", list(self._batch_inputs), ["output"], body=body)],
            "encoder",
            lists(self._batch_inputs) + arrays(self._shared_inputs),
            lists({"output": self._output_type}),
            [stored(name, value) for name, value in self._constants.items()],
        )
        operator_sets = [helper.make_opsetid(*item) for item in _OPERATOR_SETS.items()]
        model = helper.make_model(graph, ir_version=_FILE_VERSION, opset_imports=operator_sets)
        return model.SerializeToString()

    def session(self) -> Any:
        # The runtime reads this as it is imported, and else stores events for upload.
        switch = os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        if switch != "0":  # Windows' own tracing does not read the switch.
            onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Callers run batches side by side. A session with no threads of its own survives a fork.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # Plans are kept for each input shape, and would pile up over a long stream.
        options.enable_mem_pattern = False
        weights = {name: value for name, value in self._constants.items() if not _is_inline(value)}
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, weights.values()))
        options.add_external_initializers(list(weights), values)
        model = self.path.read_bytes() if self.path.is_file() else self.to_bytes()
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        # The runtime may go on reading them where they are.
        session.constants = values
        return session


def _is_inline(constant: NDArray[Any]) -> bool:
    """Shapes and axes are in the graph itself, since the runtime reads them as it checks it."""
    return constant.dtype == np.int64
