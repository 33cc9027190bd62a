"""Which of thousands of searches are worth making in a text, told by one pass of an automaton over it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from ahocorasick_rs import AhoCorasick

Search = TypeVar("Search", bound=Hashable)

KEY_CHARS = 16  # of a literal; this also bounds how many can end at one character
CHUNK_CHARS = 100_000  # scanned at a time, which bounds the list of matches
MOST_SEARCHES = 50_000  # past this those of fix files that have since changed are forgotten
_BUILDING_COST = 2000  # for each search, counted in characters that one search could read in that time
_CALLING_COST = 1000


class _Automaton(NamedTuple, Generic[Search]):
    known: frozenset[Search]
    by_key: dict[str, list[Search]]
    finder: AhoCorasick


class Literals(Generic[Search]):
    """`needs` gives texts of which a search must find one. A search is learnt when it is expected or first made."""

    def __init__(self, needs: Callable[[Search], Iterable[str]]) -> None:
        self._needs = needs
        self._new: set[Search] = set()
        self._spent = 0  # on the new searches
        self._automaton = self._built(frozenset())

    def expect(self, search: Search, spent: int = 0) -> None:
        if search not in self._automaton.known and len(self._new) < MOST_SEARCHES:
            self._new.add(search)
            self._spent += spent

    def scan(self, text: str) -> "Present[Search]":
        known = self._automaton.known
        if self._spent + len(self._new) * len(text) > (len(known) + len(self._new)) * _BUILDING_COST:
            new, self._new, self._spent = frozenset(self._new), set(), 0
            self._automaton = self._built(new | known if len(known) < MOST_SEARCHES else new)
        known, by_key, finder = self._automaton
        keys: set[str] = set()
        for start in range(0, len(text), CHUNK_CHARS):
            chunk = text[start : start + CHUNK_CHARS + KEY_CHARS]
            chunk = chunk.encode(errors="replace").decode()  # the automaton refuses a lone surrogate
            keys.update(finder.find_matches_as_strings(chunk, overlapping=True))
        return Present(self, known, {search for key in keys for search in by_key[key]}, len(text) + _CALLING_COST)

    def _built(self, searches: frozenset[Search]) -> _Automaton[Search]:
        by_key: dict[str, list[Search]] = {}
        for search in searches:
            for key in {literal[:KEY_CHARS] for literal in self._needs(search)}:
                by_key.setdefault(key, []).append(search)
        return _Automaton(searches, by_key, AhoCorasick(by_key, store_patterns=True))


class Present(Generic[Search]):
    """The searches that one text may satisfy."""

    def __init__(self, literals: Literals[Search], known: frozenset[Search], found: set[Search], cost: int) -> None:
        self._literals = literals
        self._known = known
        self._found = found
        self._cost = cost

    def __or__(self, other: "Present[Search]") -> "Present[Search]":
        """For either of two texts."""
        known = self._known if self._known is other._known else self._known & other._known
        return Present(self._literals, known, self._found | other._found, 0)

    def among(self, searches: Sequence[Search]) -> Sequence[Search]:
        """In their order, without those that cannot succeed."""
        if self._known.issuperset(searches):
            return () if self._found.isdisjoint(searches) else [each for each in searches if each in self._found]
        for search in searches:
            self._literals.expect(search, self._cost)
        return [each for each in searches if each in self._found or each not in self._known]
