"""The keywords of a case or a query, hashed, so that they can be stored and loaded without a vocabulary."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

HASH_BITS = 20  # a million columns for each field; a rare collision adds one weak false term
WEIGHT_BITS = 8
WEIGHT_STEPS = 16  # a weight is 1 + ln(count), in sixteenths
MAX_TERMS = 1000  # for each field, which bounds the memory of a case with a huge log

_WORD = re.compile(r"\w{1,80}(?:\.\d{1,9}){0,4}")
_PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|\d+(?:\.\d+)*")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|(?<!s)s|e)$")
_SAYABLE = re.compile(r"(?=.{3,40}$)[^\W\d]\D*\d{0,4}\D*|\d{2,5}(?:\.\d+)+")  # not a hash, an address or a count
# A large index learns that these are common. In a small one they would make any two reports look alike.
_GRAMMAR = """a an and any are as at be been but by can could did do does for from had has have how i if in into is it
its me my no not of on or our s should so t than that the their then there these they this to was we were what when
which while will with would you your"""
_STOP_WORDS = frozenset(_GRAMMAR.split())
# Any report may say these, however few in a small index do.
_OF_ANY_REPORT = """bug bugs issue problem question feature request error errors fail fails failed failure crash crashes
use using used run running work works try get got please help thanks hello hi see new version support misc"""


class Field(IntEnum):
    REPORT = 0
    TITLE = 1
    ERRORS = 2
    COMMENTS = 3


COLUMNS = len(Field) << HASH_BITS


def words(text: str) -> list[str]:
    """Each word's stem and, for an identifier such as cudaMallocAsync, those of its parts."""
    return [term for word in _WORD.findall(text) for term in _terms(word)]


def telling(found: Iterable[str]) -> list[str]:
    return [term for term in found if term not in _empty_terms()]


@cache
def _empty_terms() -> frozenset[str]:
    return frozenset(words(_OF_ANY_REPORT))


def spellings(text: str) -> dict[str, str]:
    """The terms of whole words that are fit to show, each with the word as it was written."""
    written = dict.fromkeys(_WORD.findall(text))
    return {found[0]: word for word in reversed(written) if (found := _terms(word)) and _SAYABLE.fullmatch(word)}


@lru_cache(maxsize=50_000)
def _terms(word: str) -> tuple[str, ...]:
    parts = _PART.findall(word)
    lowered = (each.lower() for each in [word, *(parts if len(parts) > 1 else ())])
    return tuple(_ENDING.sub("", each) for each in lowered if each not in _STOP_WORDS)


def column(field: Field, term: str) -> int:
    return field << HASH_BITS | zlib.crc32(term.encode(errors="replace")) & ((1 << HASH_BITS) - 1)


def weight(count: int) -> float:
    return 1 + math.log(count)


def pack(fields: Mapping[Field, Iterable[str]]) -> bytes:
    """One little-endian 32-bit number for each distinct term: field, hash and weight."""
    counts: Counter[int] = Counter()
    for field, terms in fields.items():
        for term, count in Counter(terms).most_common(MAX_TERMS):
            counts[column(field, term)] += count
    most = (1 << WEIGHT_BITS) - 1
    packed = [key << WEIGHT_BITS | min(most, round(WEIGHT_STEPS * weight(count))) for key, count in counts.items()]
    return np.array(packed, "<u4").tobytes()


def unpack(packed: bytes | bytearray) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """The columns and weights of any number of packed cases."""
    numbers = np.frombuffer(packed, "<u4")
    return (numbers >> WEIGHT_BITS).view(np.int32), numbers.astype(np.uint8)
