exports_files([
    "expected.bin",
    "input.bin",
    "model.tflite",
])
