"""An immutable run of cases in memory: their vectors in FAISS, their keywords in a sparse matrix."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from indexer.features import terms
from indexer.features.embedding import Embedder, Vectors
from indexer.storage.entries import checksum
from indexer.storage.values import AnyRow

CHUNK = 2048  # rows handled at a time while loading, which keeps the peak of memory near the final size

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

FACTS = np.dtype(
    [
        ("home", "i4"),
        ("fix", "?"),
        ("private", "?"),
        ("solved", "?"),
        ("embedded", "?"),
        ("number", "f8"),  # NaN where there is none
        ("created", "f8"),  # likewise
    ]
)


class Segment:
    """`rarity` is each keyword column's inverse document frequency. Without it, it is counted from these rows."""

    def __init__(self, rows: Iterable[AnyRow], embedder: Embedder, rarity: Floats | None = None) -> None:
        self.ids: list[str] = []
        self.homes: dict[str, int] = {}
        self.damaged: list[str] = []
        self._vectors = faiss.IndexFlatIP(embedder.dimensions)
        facts, packed, sizes = [], bytearray(), [0]
        blank = bytes(4 * embedder.dimensions)
        sound = filter(self._is_sound, rows)
        while chunk := list(islice(sound, CHUNK)):
            # Another model's vector is never compared with this one's; keywords still find the case.
            vectors = b"".join(row.vector if row.model == embedder.fingerprint else blank for row in chunk)
            self._vectors.add(np.frombuffer(vectors, "<f4").reshape(len(chunk), -1))
            for row in chunk:
                home = self.homes.setdefault(row.home, len(self.homes))
                flags = row.kind == "fix", row.private, row.solved, row.model == embedder.fingerprint
                facts.append((home, *flags, row.number, row.created_at))
                self.ids.append(row.id)
                packed += row.terms
                sizes.append(len(row.terms) // 4)
        self.facts = np.array(facts, FACTS)
        self.places = {id: place for place, id in enumerate(self.ids)}
        columns, weights = terms.unpack(packed)
        del packed
        by_case = csr_array((weights, columns, np.cumsum(sizes, dtype=np.int32)), (len(self.ids), terms.COLUMNS))
        self._by_term = by_case.tocsc()
        self.rarity = self._count_rarity() if rarity is None else rarity
        self._lengths = self._field_lengths(by_case)

    def mask(self, ids: Iterable[str]) -> Mask:
        found = np.zeros(len(self.ids), bool)
        found[[self.places[id] for id in ids if id in self.places]] = True
        return found

    def nearest(self, vector: Vectors, allowed: Mask, count: int) -> Rows:
        """The allowed rows that are closest in meaning, exactly."""
        bitmap = np.packbits(allowed, bitorder="little")
        selector, only = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap)), faiss.SearchParameters()
        only.sel = selector
        found: Rows = self._vectors.search(vector[None], count, params=only)[1][0]
        return found[found >= 0]

    def closeness(self, vector: Vectors, rows: Rows) -> Floats:
        cosines: Floats = self._vectors.reconstruct_batch(rows) @ vector
        return cosines

    def overlap(self, field: terms.Field, columns: NDArray[np.int32], weights: Floats) -> Floats:
        """Every row's TF-IDF cosine, in one field, with a query of unit length."""
        products: Floats = self._by_term[:, columns] @ (weights * self.rarity[columns])
        return products / self._lengths[:, field]

    def holding(self, words: Collection[str]) -> Mask:
        """The rows whose report has all these terms, or else whose errors do: a huge report keeps only some."""
        found = np.zeros(len(self.ids), bool)
        for field in (terms.Field.REPORT, terms.Field.ERRORS):
            columns = list({terms.column(field, word) for word in words})
            found |= np.bincount(self._by_term[:, columns].indices, minlength=len(self.ids)) == len(columns)
        return found

    def _is_sound(self, row: AnyRow) -> bool:
        sound = bool(row.checksum == checksum(row.vector, row.terms))
        if not sound:
            self.damaged.append(row.id)
        return sound

    def _count_rarity(self) -> Floats:
        cases_with_term = np.diff(self._by_term.indptr).astype(np.float32)
        rarity: Floats = 1 + np.log((1 + len(self.ids)) / (1 + cases_with_term))
        return rarity

    def _field_lengths(self, by_case: Any) -> Floats:
        squares = np.zeros((len(self.ids), len(terms.Field)), np.float32)
        for start in range(0, len(self.ids), CHUNK):
            part = by_case[start : start + CHUNK].tocoo()
            cells = part.row * len(terms.Field) + (part.col >> terms.HASH_BITS)
            sums = np.bincount(cells, (part.data * self.rarity[part.col]) ** 2, part.shape[0] * len(terms.Field))
            squares[start : start + CHUNK] = sums.reshape(-1, len(terms.Field))
        return np.sqrt(np.maximum(squares, 1))
