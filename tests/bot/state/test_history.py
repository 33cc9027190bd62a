from datetime import timedelta

from bot.state.history import History
from tests.bot.state.test_journal import NOW, WEEK, entry, journal

__all__ = ["journal"]


def test_a_thread_counts_once_under_its_latest_cause(journal):
    for number, age, cause in [(1, 0, "a"), (1, 0, "b"), (2, 0, "b"), (3, 1, "a"), (4, 2, "a"), (5, 0, None)]:
        journal.record(entry(number=number, at=NOW - age * WEEK, cause=cause))
    monday = NOW.date() - timedelta(days=NOW.weekday())
    found = sorted((one.week, one.fix, one.number) for one in History(journal.engine).diagnosed(2))
    assert found == [(monday - WEEK, "a", 3), (monday, "b", 1), (monday, "b", 2)]


def test_a_narrow_fix_counts_as_itself_a_guess_apart_and_a_withdrawn_one_not_at_all(journal):
    journal.record(entry(number=1, cause="wide", fix="narrow"), entry(number=2, cause="wide", guess=True))
    journal.record(entry(number=3, cause="wide"), entry(number=3, action="command", reason="wrong"))
    assert [one.fix for one in History(journal.engine).diagnosed(1)] == ["narrow"]
    assert [one.fix for one in History(journal.engine).diagnosed(1, guesses=True)] == ["wide"]


def test_where_a_thread_stands(journal):
    courses = {
        "silent:bot": "silent",
        "dry-run: silent:unchanged": "rehearsed",
        "drafted:review silent:awaiting-review silent:closed": "dropped",
        "drafted:review silent:rejected silent:closed": "rejected",
        "drafted:review posted:approved silent:closed": "posted",
        "posted: drafted:review silent:rejected": "posted",
        "posted: command:wrong": "withdrawn",
        "posted: command:wrong command:diagnose": "posted",
        "posted: silent:comment-deleted": "deleted",
    }
    for number, course in enumerate(courses):
        steps = (step.split(":") for step in course.split())
        journal.record(*(entry(number=number, action=action, reason=reason or None) for action, reason in steps))
    history = History(journal.engine)
    stories = history.stories(("EXAMPLE/project", number) for number in range(99))
    assert [story.standing for story in stories.values()] == list(courses.values())
    assert next(iter(history.reasons("example/project").items())) == ("closed", 3)
    assert [one.number for one in history.silences(None, "rejected", limit=9)] == [5, 3]
    assert history.stories([]) == {}
