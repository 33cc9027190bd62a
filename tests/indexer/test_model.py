"""The exported model against the original. Whatever imports torch or exports is `extended`."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from indexer.features import embedding
from indexer.features.embedding import BULK, DEFAULT_MODEL, Embedder, load_embedder
from indexer.features.model import checksums, original
from indexer.features.model.exported import (
    GRAPH,
    MANIFEST,
    REFUSAL,
    TOKENIZER,
    WEIGHTS,
    Exported,
    folder_for,
    open_sound,
)
from indexer.features.summary import summarise
from indexer.search.fixes import FixSearch
from knowledge.catalogue.fixes import Catalogue
from tests.examples import ISSUE, ROOT, example_threads
from tests.server import wait_for

TEXTS = [summarise(thread.title, thread.body.splitlines()) for thread in example_threads()]
TEXTS += ["", "OOM", "卡住了", "0x7f " * 400]


def least_cosine(these, those):
    return (these * those).sum(axis=1).min()


def reference(name, texts):
    return original.open_model(name).encode(texts, normalize_embeddings=True)


@pytest.fixture
def copied(tmp_path):
    """The default model's export, in a folder where it may be damaged."""
    load_embedder(DEFAULT_MODEL)
    return shutil.copytree(folder_for(DEFAULT_MODEL), tmp_path / "copy", ignore=shutil.ignore_patterns("*.vector"))


def test_the_vectors_that_torch_stored_in_the_first_release_stay_valid(index, tmp_path):
    with closing(sqlite3.connect(shutil.copy(ROOT / "tests/released/0.1.0/data/gpu-triage.sqlite", tmp_path))) as old:
        stored = {row[0]: row[1:] for row in old.execute("SELECT summary_digest, model, vector FROM case_entries")}
    index.add(example_threads())
    with index.engine.connect() as connection:
        rows = connection.exec_driver_sql("SELECT summary_digest, model, vector FROM case_entries").all()
    pairs = [(stored[digest], made) for digest, *made in rows if digest in stored]
    assert pairs
    for (old_model, old_vector), (model, vector) in pairs:
        assert model == old_model
        assert np.frombuffer(vector, "<f4") @ np.frombuffer(old_vector, "<f4") > 0.998


def test_a_vector_does_not_depend_on_the_texts_beside_it():
    embedder = load_embedder(DEFAULT_MODEL)
    assert np.array_equal(embedder.embed(TEXTS[-5:])[0], embedder.embed(TEXTS[-5:-4])[0])


def test_a_search_does_not_import_torch(index, cli):
    index.add(example_threads()[:2])
    done = cli("diagnose", ISSUE, "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert json.loads(done.stdout)["similar"]
    assert imported & {"onnxruntime", "torch", "sentence_transformers", "sklearn"} == {"onnxruntime"}


def test_after_prepare_a_start_embeds_nothing(index, cli, monkeypatch):
    cli("prepare")
    load_embedder(DEFAULT_MODEL)
    embedder = Embedder(DEFAULT_MODEL)
    monkeypatch.setattr(Exported, "encode", lambda *_: pytest.fail("embedded again"))
    index.add_fixes(Catalogue.builtin())
    FixSearch(embedder)
    assert embedder.likeness(1) == 1


def test_a_damaged_export_is_not_used(copied):
    assert open_sound(copied)
    for name in GRAPH, TOKENIZER, MANIFEST:
        whole = (copied / name).read_bytes()
        (copied / name).write_bytes(whole[: len(whole) // 2])
        assert open_sound(copied) is None, name
        (copied / name).write_bytes(whole)
    size = (copied / WEIGHTS).stat().st_size
    for length in size // 2, size:  # cut short, and then filled up with zeros
        os.truncate(copied / WEIGHTS, length)
        assert open_sound(copied) is None


def test_a_hole_in_the_weights_is_noticed_and_a_warm_start_does_not_read_them(copied, monkeypatch):
    assert open_sound(copied)
    with monkeypatch.context() as patch:
        patch.setattr(checksums, "_sums", lambda *_: pytest.fail("read again"))
        assert open_sound(copied)
    before = (copied / WEIGHTS).stat()
    with (copied / WEIGHTS).open("rb+") as weights:
        weights.seek(before.st_size // 2)
        weights.write(bytes(4096))
    os.utime(copied / WEIGHTS, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert open_sound(copied) is None


def test_a_remembered_vector_is_encoded_again_only_if_its_file_is_damaged(copied, monkeypatch):
    model, encoded = Exported(copied), []
    expected, encode = model.recall(["one", "two", "one"]), model.encode
    monkeypatch.setattr(model, "encode", lambda texts: encoded.extend(texts) or encode(texts))
    os.truncate(next(copied.glob("*.vector")), 100)
    assert np.array_equal(model.recall(["one", "two", "one"]), expected)
    assert len(encoded) == 1


@pytest.mark.extended
def test_the_export_gives_the_vectors_of_sentence_transformers():
    assert least_cosine(load_embedder(DEFAULT_MODEL).embed(TEXTS), reference(DEFAULT_MODEL, TEXTS)) > 0.997


@pytest.mark.extended
def test_many_texts_go_to_torch_where_it_has_bfloat16(monkeypatch):
    embedder = Embedder(DEFAULT_MODEL)
    monkeypatch.setattr(embedder._model, "accelerated", True)
    monkeypatch.setattr(embedding, "is_accelerated", lambda: False)  # the export was made on another machine
    assert embedder.for_bulk(BULK) is embedder
    for module in embedding, original:
        monkeypatch.setattr(module, "is_accelerated", lambda: True)
    assert embedder.for_bulk(BULK - 1) is embedder
    bulk = embedder.for_bulk(BULK)
    assert bulk is not embedder
    assert least_cosine(bulk.embed(TEXTS[:2]), embedder.embed(TEXTS[:2])) > 0.997


@pytest.mark.extended
def test_a_killed_or_damaged_export_is_made_again_and_so_is_that_of_changed_weights(small_model, exports):
    home = folder_for(small_model).parent
    with subprocess.Popen([sys.executable, "-m", "indexer.features.model.export", small_model], cwd=ROOT) as exporter:
        wait_for((home / "draft" / MANIFEST).exists, "the export to begin")
        exporter.kill()
    first = Embedder(small_model)
    assert list(home.iterdir()) == [folder_for(small_model)]
    assert least_cosine(first.embed(TEXTS), reference(small_model, TEXTS)) > 0.997

    (folder_for(small_model) / GRAPH).write_bytes(b"")
    assert np.array_equal(Embedder(small_model).embed(TEXTS), first.embed(TEXTS))

    changed = original.open_model(small_model)
    next(changed.parameters()).data *= 2
    changed.save(small_model)
    assert Embedder(small_model).fingerprint != first.fingerprint
    assert list(home.iterdir()) == [folder_for(small_model)]


@pytest.mark.extended
def test_a_model_that_cannot_be_exported_runs_in_torch_with_no_second_try(small_model, exports, monkeypatch, caplog):
    prompted = original.open_model(small_model)  # a prompt is put before the text outside the model's graph
    prompted.prompts, prompted.default_prompt_name = {"issue": "An issue about GPUs: "}, "issue"
    prompted.save(small_model)
    assert least_cosine(Embedder(small_model).embed(TEXTS), reference(small_model, TEXTS)) > 0.999
    assert str(folder_for(small_model) / REFUSAL) in caplog.text
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("tried again"))
    assert Embedder(small_model).dimensions == 384


@pytest.mark.extended
def test_with_nowhere_to_write_the_model_runs_in_torch(small_model, exports, caplog):
    exports.write_text("a file where the folder should be")
    assert least_cosine(Embedder(small_model).embed(TEXTS), reference(small_model, TEXTS)) > 0.999
    assert "could not be exported (NotADirectoryError" in caplog.text
