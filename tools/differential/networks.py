"""Builds networks with TensorFlow's converter, and records what the reference kernels give."""

import dataclasses
import random
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.tools import flatbuffer_utils

from tools.differential import layers

MAX_IMAGE_ELEMENTS = 100_000


@dataclasses.dataclass(frozen=True)
class Recipe:
    """What a network is made of. The seed decides everything else."""

    seed: int
    layers: str  # Their names, with spaces between.
    shape: tuple[int | None, int, int, int]  # None for a dynamic batch.
    ends: str = "int8"  # The type of the inputs and outputs.
    quantized: bool = True
    per_channel: bool = True
    inputs: int = 1
    arg_max: bool = False


def random_recipe(seed: int) -> Recipe:
    choose = random.Random(f"recipe {seed}")
    quantized = choose.random() < 0.9
    names = list(layers.LAYERS) if quantized else layers.FLOAT_LAYERS
    common = ["conv"] * 9 + ["depthwise"] * 5 + ["add", "padded_window"] * 2
    return Recipe(
        seed=seed,
        layers=" ".join(choose.choices(names + common, k=choose.randint(3, 9))),
        shape=(
            choose.choice([None, None, 1, 1, 1, 2, 3]),
            choose.choice([1, *range(2, 41)]),
            choose.choice([1, 64, 150, *range(2, 41)]),
            choose.choice([1, 2, 3, 3, 4, 7, 8, 16, 20, 32]),
        ),
        ends=choose.choice(["int8"] * 4 + ["uint8", "float32"]) if quantized else "float32",
        quantized=quantized,
        per_channel=choose.random() < 0.8,
        inputs=choose.choice([1, 1, 1, 2]),
        arg_max=quantized and choose.random() < 0.15,
    )


def compute(recipe: Recipe, inputs: tuple[tf.Tensor, ...]) -> list[tf.Tensor]:
    net = layers.Network(recipe.seed)
    net.images += inputs
    x = inputs[0] if len(inputs) == 1 else inputs[0] - inputs[1]
    outputs = []
    for name in recipe.layers.split():
        y = layers.LAYERS[name](net, x)
        if y is x or y.shape[1:].num_elements() > MAX_IMAGE_ELEMENTS:
            continue
        # Later layers could hide a wrong value, so some results are outputs as well.
        if net.chance(0.25):
            outputs.append(y)
        net.images.append(x := y)
    if not outputs or outputs[-1] is not x:
        outputs.append(x)
    if recipe.arg_max:
        outputs.append(tf.argmax(x, net.pick(1, 3, 3), net.random.choice([tf.int32, tf.int64])))
    return outputs


def quantize(
    converter: tf.lite.TFLiteConverter, samples: list[list[np.ndarray]], ends: str
) -> None:
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: iter(samples)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.as_dtype(ends)


def noise(seed: int, shape: tuple[int | None, ...], inputs: int) -> list[list[np.ndarray]]:
    numbers = np.random.default_rng(seed)
    extents = [extent or 1 for extent in shape]
    return [
        [numbers.uniform(-2, 3, extents).astype(np.float32) for _ in range(inputs)]
        for _ in range(3)
    ]


def convert(recipe: Recipe) -> bytes:
    function = tf.function(lambda *inputs: compute(recipe, inputs), autograph=False)
    traced = function.get_concrete_function(*[tf.TensorSpec(recipe.shape)] * recipe.inputs)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    if recipe.quantized:
        quantize(converter, noise(recipe.seed, recipe.shape, recipe.inputs), recipe.ends)
        converter._experimental_disable_per_channel = not recipe.per_channel
    return converter.convert()


def convert_application(name: str) -> bytes:
    """A network of keras.applications at 224x224, with random weights."""
    tf.keras.utils.set_random_seed(0)
    model = getattr(tf.keras.applications, name)(weights=None, input_shape=(224, 224, 3))
    samples = [[image * 50 + 100] for [image] in noise(0, model.input_shape, 1)]
    # Untrained normalisation would let the signal fade, and every output would be the same.
    for layer in model.layers:
        if isinstance(layer, tf.keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(np.concatenate([image for [image] in samples]), training=True)
    # Softmax over 1,000 like values leaves nothing to compare, and the reference overflows on it.
    model.layers[-1].activation = tf.keras.activations.linear
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    quantize(converter, samples, "int8")
    return converter.convert()


def for_reference(model: bytes) -> bytes:
    """Some reference kernels take int8, but are not registered for the version that says so."""
    unregistered = (schema.BuiltinOperator.TILE, schema.BuiltinOperator.DEPTH_TO_SPACE)
    parsed = flatbuffer_utils.convert_bytearray_to_object(model)
    for code in parsed.operatorCodes:
        if code.builtinCode in unregistered:
            code.version = 1
    return flatbuffer_utils.convert_object_to_bytearray(parsed)


def record(model: bytes, folder: Path) -> None:
    """Writes model.tflite, random inputs 0.inI, and the outputs 0.outJ that they should give."""
    interpreter = tf.lite.Interpreter(
        model_content=for_reference(model),
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    numbers = np.random.default_rng(len(model))
    files = {}
    for i, tensor in enumerate(interpreter.get_input_details()):
        if tensor["dtype"] == np.float32:
            values = numbers.uniform(-2.2, 3.2, tensor["shape"])
        else:
            values = numbers.integers(0, 256, tensor["shape"])
        interpreter.set_tensor(tensor["index"], values.astype(tensor["dtype"]))
        files[f"0.in{i}"] = values.astype(tensor["dtype"]).tobytes()
    interpreter.invoke()
    for i, tensor in enumerate(interpreter.get_output_details()):
        files[f"0.out{i}"] = interpreter.get_tensor(tensor["index"]).tobytes()
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in (files | {"model.tflite": model}).items():
        (folder / name).write_bytes(data)
