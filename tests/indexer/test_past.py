from datetime import UTC, datetime

import pytest

from indexer.cases import Query, Scope
from tests.indexer.corpus import PROBLEMS, duplicate, ref, thread


def day(number):
    return datetime(2025, 1, number, tzinfo=UTC)


def said(number, body, login="maintainer"):
    role = "MEMBER" if login == "maintainer" else "NONE"
    return {"body": body, "user": {"login": login}, "author_association": role, "created_at": day(number)}


COMMENTS = [
    said(3, "Set `NCCL_P2P_DISABLE=1` as a workaround; the switch drops peer writes."),
    said(4, "Thanks, that fixed it!", "reporter"),
    said(8, "The zeppelin firmware was to blame."),
]
PULL = {"html_url": "https://github.com/example/project/pull/7", "title": "Avoid peer writes", "merged_at": day(10)}


@pytest.fixture
def history(index):
    first = thread(1, created_at=day(2), state="closed", closed_at=day(10), comments=COMMENTS, fixed_by=PULL)
    second = duplicate(2, ref(1), created_at=day(5), closed_at=day(6))
    index.add([first, second, thread(3, created_at=day(12)), thread(4, repository="example/secret", private=True)])
    return index


def seen(index, time, text=PROBLEMS[1][1]):
    return {match.case.number: match.case for match in index.search(Query(body=text, as_of=time))}


def test_a_search_sees_the_threads_states_and_fixes_of_its_time(history):
    assert seen(history, day(2)) == {}
    assert [(case.state, case.resolution) for case in seen(history, day(3)).values()] == [("open", None)]
    meanwhile = seen(history, day(7))
    assert (meanwhile[1].state, meanwhile[1].resolution.comment_index) == ("open", 0)
    assert (meanwhile[2].resolution.basis, meanwhile[2].resolution.excerpt) == ("duplicate", COMMENTS[0]["body"])
    assert seen(history, day(11))[1].resolution.url == PULL["html_url"]
    assert set(seen(history, day(13))) == {1, 2, 3}


def test_a_later_comment_lends_its_thread_no_words(history):
    def overlap(time):
        _, examined = history.examine(Query(body="zeppelin firmware", as_of=time, before=2))
        return examined[0].signs["report in comments"]

    assert overlap(day(7)) == 0
    assert overlap(day(9)) == overlap(None) > 0


def test_a_thread_is_looked_up_within_a_scope_and_a_time(history):
    assert len(history.thread(ref(1), Scope()).comments) == 3
    then = history.thread(ref(1), Scope(), day(4))
    assert (len(then.comments), then.state, then.fixed_by) == (1, "open", None)
    assert history.thread(ref(3), Scope(), day(4)) is None
    assert history.thread(ref(4, "example/secret"), Scope()) is None
    assert history.thread(ref(4, "example/secret"), Scope(private_of="example/secret")).private
