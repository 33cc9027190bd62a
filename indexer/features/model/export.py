"""Exports a model for ONNX Runtime: `python -m indexer.features.model.export NAME`.

It runs as a process of its own, so that a server does not keep torch and several copies of the weights in memory.
"""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import onnxruntime
from filelock import FileLock
from tokenizers import Tokenizer

from indexer.features.model import Vectors, checksums, exported, original

UNAVAILABLE = 3  # the exit status when there is no such model; the message is then on stdout

# An export must agree with the original on all of these: nothing, odd spacing, other scripts, and too much.
_TRIALS = (
    exported.WITNESS,
    "",
    "  Training HANGS\n\tafter the first epoch ",
    "显存不足, Speicher läuft über",
    "RuntimeError: NCCL error in ProcessGroupNCCL.cpp:1970, unhandled system error. It worked with two cards. " * 4,
    " ".join(f"rank {number} timed out" for number in range(100)),
)
_SAME = 0.9999  # the least cosine in float32, where only the order of additions differs


def export(name: str) -> None:
    """An export is written under another name and renamed when it is whole, so a kill leaves nothing to misuse."""
    home = exported.folder_for(name).parent
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home.with_suffix(".lock")):
        folder = exported.folder_for(name)
        if (folder / exported.REFUSAL).exists() or exported.open_sound(folder):  # another process was first
            return
        model = original.open_model(name, "cpu")
        shutil.rmtree(home)  # what was left half-written, is damaged, or came from older weights
        draft = home / "draft"
        draft.mkdir(parents=True)
        try:
            _write(model, draft)
        except (OSError, MemoryError):  # the machine's fault, so the next start tries again
            shutil.rmtree(draft)
            raise
        except Exception as error:  # tracing runs the model's own code, which may raise anything
            for file in draft.iterdir():
                file.unlink()
            (draft / exported.REFUSAL).write_text(f"{type(error).__name__}: {error}\n", encoding="utf-8")
        for file in draft.iterdir():
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        draft.rename(exported.folder_for(name))  # a download has changed that name


def _write(model: Any, folder: Path) -> None:
    import onnx

    from indexer.features.model.quantize import quantize

    expected = model.encode(list(_TRIALS), normalize_embeddings=True)
    manifest = exported.Manifest(
        fingerprint=original.fingerprint(model), witness=expected[0].tolist(), accelerated=original.is_accelerated()
    )
    (folder / exported.MANIFEST).write_text(manifest.model_dump_json(), encoding="utf-8")
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    (folder / exported.TOKENIZER).write_text(tokenizer.to_str(), encoding="utf-8")
    traced, smaller = folder / "traced.onnx", folder / "quantized.onnx"
    _trace(model, tokenizer.encode(_TRIALS[-1]).ids, traced)
    if not _optimized_cosine(traced, expected) >= _SAME:
        raise ValueError("the exported model gives other vectors")
    graph = onnx.load(traced)
    quantize(graph)
    onnx.save(graph, smaller)
    del graph
    if not _optimized_cosine(smaller, expected) >= exported.LEAST_COSINE:  # this model needs its precision
        _optimized_cosine(traced, expected)
    traced.unlink()
    smaller.unlink()


def _trace(model: Any, tokens: list[int], path: Path) -> None:
    import torch

    class OneText(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, tokens: Any) -> Any:
            return self.model({"input_ids": tokens, "attention_mask": torch.ones_like(tokens)})["sentence_embedding"]

    model[0].auto_model.set_attn_implementation("eager")  # the fused kernel is exported with needless checks
    lengths = {"tokens": {1: "length"}}
    example = (torch.tensor([tokens]),)
    torch.onnx.export(
        OneText().eval(), example, path, input_names=["tokens"], dynamic_axes=lengths, opset_version=20, dynamo=False
    )


def _optimized_cosine(graph: Path, expected: Vectors) -> float:
    """Makes this graph its folder's export, and gives its least cosine with the original."""
    options = exported.session_options()
    # The level above this one lays data out for this machine's CPU, and an image or a cache travels.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(graph.with_name(exported.GRAPH))
    # Weights in a file of their own are mapped, not read, so the rows of unused words take no memory.
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", exported.WEIGHTS)
    try:
        onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        if shutil.disk_usage(graph.parent).free < graph.stat().st_size:  # ONNX Runtime does not say so
            raise OSError(f"no space left in {graph.parent}") from error
        raise
    checksums.seal(graph.parent, exported.FILES)
    copy = exported.open_sound(graph.parent)
    return float((copy.encode(_TRIALS) * expected).sum(axis=1).min()) if copy else 0.0


if __name__ == "__main__":
    try:
        export(sys.argv[1])
    except original.ModelUnavailable as error:
        print(error)
        sys.exit(UNAVAILABLE)
