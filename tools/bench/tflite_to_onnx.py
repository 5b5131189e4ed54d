"""Writes the benchmark's networks for ONNX Runtime, in the form that it runs fastest.

Images are NCHW, padding is part of its convolution, and quantised layers are QDQ, with unsigned
activations and signed weights. It knows only the operators of those networks.
"""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from onnx import helper, numpy_helper

Op = schema.BuiltinOperator
Activation = schema.ActivationFunctionType
TYPES = {
    schema.TensorType.FLOAT32: np.float32,
    schema.TensorType.INT32: np.int32,
    schema.TensorType.INT8: np.int8,
}
NCHW = [0, 3, 1, 2]


def from_onnx(vector: Any) -> Any:
    return (vector ^ 128).view(np.int8) if vector.dtype == np.uint8 else vector


class Converter:
    def __init__(self, flatbuffer: bytes) -> None:
        self.model = schema.ModelT.InitFromPackedBuf(flatbuffer, 0)
        self.graph = self.model.subgraphs[0]
        self.tensors = self.graph.tensors
        self.nodes: list[Any] = []
        self.initializers: list[Any] = []
        self.names = {self.graph.inputs[0]: "input"}
        self.pads: dict[int, list[int]] = {}
        self.input_is_nchw = False

    def node(self, op: str, *inputs: Any, **attributes: Any) -> str:
        """An input is a name, or an array."""
        names = []
        for each in inputs:
            if not isinstance(each, str):
                self.initializers.append(
                    numpy_helper.from_array(each, f"c{len(self.initializers)}")
                )
            names.append(each if isinstance(each, str) else self.initializers[-1].name)
        self.nodes.append(helper.make_node(op, names, [f"t{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def array(self, index: int) -> Any:
        tensor = self.tensors[index]
        return self.model.buffers[tensor.buffer].data.view(TYPES[tensor.type]).reshape(tensor.shape)

    def constant(self, index: int, order: list[int] | None = None) -> Any:
        values = self.array(index).transpose(order) if order else self.array(index)
        if values.dtype == np.float32:
            return values
        scales = self.tensors[index].quantization.scale
        scales = scales if scales.size > 1 else scales.reshape(())
        return self.node(
            "DequantizeLinear", values, scales, np.zeros_like(scales, values.dtype), axis=0
        )

    def rescale(self, op: str, name: str, index: int) -> str:
        tensor = self.tensors[index]
        if tensor.type == schema.TensorType.FLOAT32:
            return name
        scale, zero_point = tensor.quantization.scale[0], tensor.quantization.zeroPoint[0]
        return self.node(op, name, np.array(scale), np.array(zero_point + 128, np.uint8))

    def read(self, index: int) -> str:
        return self.rescale("DequantizeLinear", self.names[index], index)

    def convolution(self, op: Any, is_depthwise: bool) -> str:
        source, weights, bias = op.inputs
        options = op.builtinOptions
        is_same = options.padding == schema.Padding.SAME
        return self.node(
            "Conv",
            self.read(source),
            self.constant(weights, [3, 0, 1, 2] if is_depthwise else NCHW),
            self.constant(bias),
            strides=[options.strideH, options.strideW],
            group=int(self.tensors[source].shape[3]) if is_depthwise else 1,
            **({"auto_pad": "SAME_UPPER"} if is_same else {"pads": self.pads.get(source, [0] * 4)}),
        )

    def compute(self, code: int, op: Any) -> str:
        if code in (Op.CONV_2D, Op.DEPTHWISE_CONV_2D):
            return self.convolution(op, code == Op.DEPTHWISE_CONV_2D)
        x = self.read(op.inputs[0])
        if code == Op.FULLY_CONNECTED:
            return self.node("Gemm", x, *map(self.constant, op.inputs[1:]), transB=1)
        if code == Op.ADD:
            return self.node("Add", x, self.read(op.inputs[1]))
        if code in (Op.AVERAGE_POOL_2D, Op.MEAN):
            return self.node("GlobalAveragePool", x)
        if code == Op.RESHAPE:
            return self.node("Reshape", x, self.tensors[op.outputs[0]].shape.astype(np.int64))
        if code == Op.SOFTMAX:
            return self.node("Softmax", x)
        raise SystemExit(f"the operator {code} has no translation to ONNX")

    def activate(self, activation: int, name: str, tensor: Any) -> str:
        """After the quantisation, as one before it would keep the layer in float."""
        if activation == Activation.NONE:
            return name
        if tensor.type == schema.TensorType.FLOAT32:
            return self.node("Relu", name)
        low = tensor.quantization.zeroPoint[0] + 128
        high = low + round(6 / tensor.quantization.scale[0])
        high = min(high, 255) if activation == Activation.RELU6 else 255
        if (low, high) == (0, 255):
            return name
        return self.node("Clip", name, np.array(low, np.uint8), np.array(high, np.uint8))

    def add(self, op: Any) -> None:
        codes = self.model.operatorCodes[op.opcodeIndex]
        code = max(codes.builtinCode, codes.deprecatedBuiltinCode)
        source, result = op.inputs[0], op.outputs[0]
        if code == Op.PAD:
            self.names[result] = self.names[source]
            self.pads[result] = self.array(op.inputs[1])[1:3].T.ravel().tolist()
        elif code == Op.TRANSPOSE and source == self.graph.inputs[0]:
            self.names[result] = self.names[source]
            self.input_is_nchw = True
        else:
            name = self.rescale("QuantizeLinear", self.compute(code, op), result)
            activation = getattr(op.builtinOptions, "fusedActivationFunction", Activation.NONE)
            self.names[result] = self.activate(activation, name, self.tensors[result])

    def input_of(self, tensor: Any) -> Any:
        unsigned = tensor.view(np.uint8) ^ 128 if tensor.dtype == np.int8 else tensor
        is_nhwc = tensor.ndim == 4 and not self.input_is_nchw
        return np.ascontiguousarray(unsigned.transpose(NCHW)) if is_nhwc else unsigned

    def finish(self, example: Any) -> bytes:
        element = helper.np_dtype_to_tensor_dtype(example.dtype)
        inputs = [helper.make_tensor_value_info("input", element, example.shape)]
        outputs = [helper.make_tensor_value_info(self.names[self.graph.outputs[0]], element, None)]
        graph = helper.make_graph(self.nodes, "model", inputs, outputs, self.initializers)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return bytes(model.SerializeToString())


def convert(flatbuffer: bytes, tensor: Any) -> tuple[bytes, Any]:
    """The model, and that input of the original as the model takes it."""
    converter = Converter(flatbuffer)
    for op in converter.graph.operators:
        converter.add(op)
    example = converter.input_of(tensor)
    return converter.finish(example), example
