"""Run a list of operators in ONNX Runtime.

A graph's file holds no weights, which are handed to the runtime beside it. Importing `onnx` takes
half a second, so the graphs of the bundled models' shapes are shipped, each named by its hash.
"""

import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: The domain of ONNX Runtime's own operators.
CONTRIB = "com.microsoft"
SHIPPED_GRAPHS = Path(__file__).with_name("graphs")
_OPERATOR_SETS = {"": 17, CONTRIB: 1}
_FILE_VERSION = 8


class _Node(NamedTuple):
    operator: str
    inputs: tuple[str, ...]
    outputs: list[str]
    attributes: dict[str, Any]


class Graph:
    """Nodes that run once for each of a list of batches. The output lists the last node's results.

    The whole list is one call, so the GIL is not needed between the batches.

    batch_inputs: The name and NumPy type of each input that is a list of one array for each batch.
    shared_inputs: The same for each input that is one array for all batches.
    output_type: The NumPy type of the results.
    """

    def __init__(
        self, batch_inputs: dict[str, str], shared_inputs: dict[str, str], output_type: str
    ) -> None:
        self._batch_inputs = batch_inputs
        self._shared_inputs = shared_inputs
        self._output_type = output_type
        self._nodes: list[_Node] = []
        self._constants: dict[str, NDArray[Any]] = {}

    def constant(self, value: NDArray[Any]) -> str:
        """Add a constant, and give its name.

        value: A weight, or in int64 a shape or some axes.
        """
        name = f"constant{len(self._constants)}"
        self._constants[name] = np.asarray(value, order="C")
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Add an operator with one result, and give the result's name.

        operator: ONNX's name for it, such as "Add".
        *inputs: The names of inputs, constants or earlier results.
        **attributes: The operator's attributes, and its `domain` if it is not a standard one.
        """
        (output,) = self.nodes(operator, *inputs, outputs=1, **attributes)
        return output

    def nodes(self, operator: str, *inputs: str, outputs: int, **attributes: Any) -> list[str]:
        """Add an operator with several results, and give their names.

        operator: ONNX's name for it, such as "Split".
        *inputs: The names of inputs, constants or earlier results.
        outputs: How many results it has.
        **attributes: The operator's attributes, and its `domain` if it is not a standard one.
        """
        names = [f"node{len(self._nodes)}.{number}" for number in range(outputs)]
        self._nodes.append(_Node(operator, inputs, names, attributes))
        return names

    @property
    def path(self) -> Path:
        """Where this graph's file is, if it is shipped. Weights count only by type and shape."""
        inputs = self._batch_inputs, self._shared_inputs, self._output_type
        nodes = [tuple(node) for node in self._nodes]
        constants = [
            value.tolist() if _is_inline(value) else (value.dtype.name, value.shape)
            for value in self._constants.values()
        ]
        digest = hashlib.sha256(repr((inputs, nodes, constants)).encode()).hexdigest()
        return SHIPPED_GRAPHS / f"{digest[:16]}.onnx"

    def to_bytes(self) -> bytes:
        """Build the graph's file, which needs the `onnx` library."""
        from onnx import helper

        body = self._graph_of_one_batch()
        loop = helper.make_node("SequenceMap", list(self._batch_inputs), ["output"], body=body)
        inputs = [_list_info(name, dtype) for name, dtype in self._batch_inputs.items()]
        inputs += [_array_info(name, dtype) for name, dtype in self._shared_inputs.items()]
        outputs = [_list_info("output", self._output_type)]
        constants = [_initializer(name, value) for name, value in self._constants.items()]
        graph = helper.make_graph([loop], "encoder", inputs, outputs, constants)
        operator_sets = [
            helper.make_opsetid(domain, version) for domain, version in _OPERATOR_SETS.items()
        ]
        model = helper.make_model(graph, ir_version=_FILE_VERSION, opset_imports=operator_sets)
        return model.SerializeToString()

    def _graph_of_one_batch(self) -> Any:
        from onnx import helper

        # Inside the loop, an input of one batch may not have the name of the whole list.
        renamed = {name: f"batch.{name}" for name in self._batch_inputs}
        nodes = []
        for node in self._nodes:
            names = [renamed.get(name, name) for name in node.inputs]
            nodes.append(helper.make_node(node.operator, names, node.outputs, **node.attributes))
        inputs = [_array_info(renamed[name], dtype) for name, dtype in self._batch_inputs.items()]
        outputs = [_array_info(self._nodes[-1].outputs[0], self._output_type)]
        return helper.make_graph(nodes, "batch", inputs, outputs)

    def session(self) -> Any:
        """Load the graph and its weights into an `onnxruntime.InferenceSession`."""
        # The runtime reads this as it is imported. Without it, it stores events for upload.
        switch = os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        if switch != "0":  # Windows' own tracing does not read the switch.
            onnxruntime.disable_telemetry_events()

        options = onnxruntime.SessionOptions()
        # Callers run batches side by side. A session with no threads of its own survives a fork.
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # Plans are kept for each input shape, and would pile up over a long stream.
        options.enable_mem_pattern = False
        names = [name for name, value in self._constants.items() if not _is_inline(value)]
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(self._constants[name]) for name in names]
        options.add_external_initializers(names, values)

        model = self.path.read_bytes() if self.path.is_file() else self.to_bytes()
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        # The runtime may go on reading the weights where they are, so they must live as long.
        session.constants = values
        return session


def _is_inline(constant: NDArray[Any]) -> bool:
    """Shapes and axes are in the graph's file, since the runtime reads them to check the graph."""
    return constant.dtype == np.int64


def _initializer(name: str, value: NDArray[Any]) -> Any:
    """A constant as the graph's file has it: whole, or for a weight only its type and shape."""
    from onnx import TensorProto, numpy_helper

    if _is_inline(value):
        return numpy_helper.from_array(value, name)
    return TensorProto(
        name=name,
        dims=value.shape,
        data_type=_onnx_type(value.dtype.name),
        data_location=TensorProto.EXTERNAL,
        external_data=[{"key": "location", "value": name}],
    )


def _array_info(name: str, dtype: str) -> Any:
    from onnx import helper

    return helper.make_tensor_value_info(name, _onnx_type(dtype), None)


def _list_info(name: str, dtype: str) -> Any:
    from onnx import helper

    return helper.make_tensor_sequence_value_info(name, _onnx_type(dtype), None)


def _onnx_type(dtype: str) -> int:
    from onnx import helper

    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
