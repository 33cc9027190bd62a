"""Checks a language model's answer word by word. Whoever wrote the report may have dictated that answer.

Everything is judged by what is known to be harmless or has a source, and what is neither fails. A failure is one
sentence that tells the model how to mend it.
"""

from collections.abc import Iterator

from bot.triage.answer import Statement
from bot.triage.check import links
from bot.triage.check.commands import language_of
from bot.triage.check.grounds import Grounds
from bot.triage.check.prose import any_text, block, prose, quote
from bot.triage.check.seen import Seen
from bot.triage.check.tables import shown
from bot.triage.dossier import Dossier
from indexer.project import ProjectError

__all__ = ["Seen", "failures", "language_of"]

MAX_CHARS = 10_000
MOST_FAILURES = 12


def failures(statement: Statement, dossier: Dossier, seen: Seen) -> list[str]:
    """Why the statement may not be posted; empty if it may. Blocks."""
    advice = (*statement.steps, *statement.questions)
    texts = [statement.headline, statement.explanation, *(one.text for one in advice)]
    blocks = [one.command for one in advice if one.command]
    whole = "\n".join([*texts, *blocks])
    if len(whole) + sum(map(len, (*statement.evidence, *statement.cites, *statement.suspects))) > MAX_CHARS:
        return [f"The answer is longer than {MAX_CHARS:,} characters, so shorten it to one screen."]
    try:
        found = _failures(statement, texts, blocks, Grounds(dossier, seen, whole))
        return list(dict.fromkeys(found))[:MOST_FAILURES]
    except RecursionError:
        return ["The answer is nested too deeply to be checked, so write it plainly."]
    except ProjectError:
        return ["The project's source could not be read, so the answer could not be checked against it."]


def _failures(statement: Statement, texts: list[str], blocks: list[str], grounds: Grounds) -> Iterator[str]:
    if statement.cause and all(fix.cause != statement.cause for fix in grounds.dossier.catalogue.fixes):
        yield f"{shown(statement.cause)} is not in the list of causes, so take one that is, or null."
    for text in (*texts, *blocks, *statement.evidence):
        yield from any_text(text)
    for text in texts:
        yield from prose(text, grounds)
    for text in blocks:
        yield from block(text, grounds)
    for text in statement.evidence:
        yield from quote(text, grounds)
    for url in (*statement.cites, *statement.suspects):
        yield from links.cited(url, grounds)
