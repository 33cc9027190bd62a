"""The two ways to run a model: as sentence-transformers loads it, and as a copy exported for ONNX Runtime."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

TOKEN_LIMIT = 256  # only a summary of dense code or of another script reaches it


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return scaled
