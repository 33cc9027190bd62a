"""A model's exported copy: where it is kept, and running it. This starts in a fraction of a second, without torch."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import constants as hub
from pydantic import BaseModel
from tokenizers import Tokenizer

from indexer.cores import cores
from indexer.features.model import Vectors, checksums, unit

FORMAT = 1  # raise it when exports are made differently: each is then made again
FILES = GRAPH, WEIGHTS, TOKENIZER, MANIFEST = "model.onnx", "weights.bin", "tokenizer.json", "manifest.json"
REFUSAL = "cannot-be-exported.txt"  # stands in their place and says why, so that no later start tries again
WITNESS = "CUDA error: no kernel image is available for execution on the device"
LEAST_COSINE = 0.997  # with the original's vector; the default model's is about 0.9993


class Manifest(BaseModel):
    fingerprint: str  # the original's, so that the vectors of both are stored and compared as one model's
    witness: list[float]  # the original's vector for WITNESS
    accelerated: bool  # whether torch had a GPU or bfloat16 on the machine that exported


def folder_for(name: str) -> Path:
    """Beside the hub's downloads, so that whatever keeps or moves those does the same for this."""
    local = Path(name)
    if local.is_dir():
        name = str(local.resolve())
        files = sorted(path for path in local.rglob("*") if path.is_file())
        # Whole seconds, which are what archives and container images keep.
        state = [f"{path.relative_to(local)} {path.stat().st_size} {int(path.stat().st_mtime)}" for path in files]
    else:
        downloads = Path(os.environ.get("SENTENCE_TRANSFORMERS_HOME") or hub.HF_HUB_CACHE)
        spellings = name, f"sentence-transformers/{name}"
        refs = (downloads / f"models--{each.replace('/', '--')}" / "refs" / "main" for each in spellings)
        state = [ref.read_bytes().hex() for ref in refs if os.path.isfile(ref)]  # noqa: PTH113 (never raises)
    return Path(hub.HF_ASSETS_CACHE, "gpu-triage", _digest(name), _digest(FORMAT, state))


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a text for each core beats every core on each text
    options.log_severity_level = 4  # what goes wrong is raised as well
    return options


class Exported:
    """Raises, with the error of whichever library notices, unless the folder holds a whole and sound export."""

    def __init__(self, folder: Path) -> None:
        checksums.verify(folder, FILES)
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        self.fingerprint, self.dimensions = manifest.fingerprint, len(manifest.witness)
        self.accelerated = manifest.accelerated
        self._folder = folder
        options = session_options()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # done when exporting
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        if not self.encode([WITNESS])[0] @ manifest.witness >= LEAST_COSINE:
            raise ValueError("its vectors are not the original's")

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Each text runs alone, so there is no padding, and a vector does not depend on the texts beside it."""
        if len(texts) == 1:
            return unit(self._run(texts[0]))
        with ThreadPoolExecutor(cores()) as pool:
            return unit(np.vstack(list(pool.map(self._run, texts))))

    def recall(self, texts: Sequence[str]) -> Vectors:
        """As `encode`, but each text is only ever encoded once on this machine."""
        files = {text: self._folder / f"{_digest(text)}.vector" for text in texts}
        known = {text: vector for text, file in files.items() if (vector := self._read(file)) is not None}
        if missing := [text for text in files if text not in known]:
            known |= zip(missing, self.encode(missing), strict=True)
            with suppress(OSError):  # a container's image is read-only
                for text in missing:
                    files[text].write_bytes(known[text].astype("<f4").tobytes())
        return np.vstack([known[text] for text in texts])

    def _read(self, file: Path) -> Vectors | None:
        """None unless it holds a whole unit vector, which a write that was cut short does not leave."""
        with suppress(OSError, ValueError):
            vector = np.frombuffer(file.read_bytes(), "<f4")
            if len(vector) == self.dimensions and abs(vector @ vector - 1) < 1e-5:
                return vector
        return None

    def _run(self, text: str) -> Vectors:
        tokens = np.array([self._tokenizer.encode(text).ids], np.int64)
        row: Vectors = self._session.run(None, {"tokens": tokens})[0]
        return row


def open_sound(folder: Path) -> Exported | None:
    try:
        return Exported(folder)
    except Exception:  # missing or damaged; ONNX Runtime's and the tokenizer's errors have no narrower base
        return None
