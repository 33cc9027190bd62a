from hypothesis import given
from hypothesis import strategies as st

from knowledge.literals import CHUNK_CHARS, Literals

words = st.text("ab显", min_size=1, max_size=20)


@given(st.lists(words, max_size=8), st.text("ab显", max_size=40))
def test_no_search_that_would_succeed_is_ruled_out_before_or_after_it_is_learnt(searches, text):
    literals = Literals(lambda search: [search])
    for _ in range(4):
        kept = literals.scan(text).among(searches)
        assert [each for each in kept if each in text] == [each for each in searches if each in text]


def test_a_learnt_search_is_ruled_out_and_a_word_across_two_chunks_is_not():
    literals = Literals(lambda search: [search])
    for search in ("needle", "thread"):
        literals.expect(search)
    assert literals.scan("x" * (CHUNK_CHARS - 3) + "needle").among(["thread", "needle"]) == ["needle"]
