"""Trains the example model on scikit-learn's 8x8 handwritten digits and quantises it to int8.

It needs tensorflow-cpu 2.19 and scikit-learn, and rewrites the files beside it.
"""

from pathlib import Path

import numpy as np
import tensorflow as tf
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

FOLDER = Path(__file__).parent
SAMPLE_DIGIT = 7


def train(images: np.ndarray, labels: np.ndarray) -> tf.keras.Model:
    tf.keras.utils.set_random_seed(0)
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [
            layers.Input((8, 8, 1)),
            layers.Conv2D(16, 3, padding="same", activation="relu"),
            layers.DepthwiseConv2D(3, padding="same", activation="relu"),
            layers.Conv2D(32, 1, activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile(tf.keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy")
    model.fit(images, labels, epochs=20, verbose=0)
    return model


def convert(model: tf.keras.Model, images: np.ndarray) -> bytes:
    """The tensors' names become the fields of the generated header, so they are kept short."""
    function = tf.function(lambda image: model(image))
    traced = function.get_concrete_function(tf.TensorSpec((1, 8, 8, 1), name="image"))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([image[np.newaxis]] for image in images[:300])
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return converter.convert()


def classify(model: bytes, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The quantised images, and the scores that TensorFlow Lite's reference kernels give them."""
    interpreter = tf.lite.Interpreter(
        model_content=model,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    [source], [result] = interpreter.get_input_details(), interpreter.get_output_details()
    scale, zero_point = source["quantization"]
    inputs = np.clip(np.round(images / scale) + zero_point, -128, 127).astype(np.int8)
    scores = []
    for image in inputs:
        interpreter.set_tensor(source["index"], image[np.newaxis])
        interpreter.invoke()
        scores.append(interpreter.get_tensor(result["index"])[0])
    return inputs, np.array(scores)


def main() -> None:
    digits = load_digits()
    images = (digits.images[..., np.newaxis] / 16).astype(np.float32)
    known, held_out, labels, answers = train_test_split(images, digits.target, random_state=0)
    model = convert(train(known, labels), known)
    inputs, scores = classify(model, held_out)
    print(f"{np.sum(scores.argmax(1) == answers)} of {len(answers)} held-out digits are right")

    sample = list(answers).index(SAMPLE_DIGIT)
    (FOLDER / "model.tflite").write_bytes(model)
    (FOLDER / "input.bin").write_bytes(inputs[sample].tobytes())
    (FOLDER / "expected.bin").write_bytes(scores[sample].tobytes())


if __name__ == "__main__":
    main()
