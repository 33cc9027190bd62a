"""The Markdown of a run's job summary."""

from collections.abc import Iterator, Sequence

from bot.action.refresh import Refreshed
from bot.state.journal import Entry
from bot.triage.answer import Consultation
from bot.triage.reply.safety import plain

_HEADINGS = {
    "posted": "Replied",
    "edited": "Updated the reply",
    "follow-up": "Followed up",
    "command": "Ran a command",
    "drafted": "Drafted a reply, which `/diagnose approve {version}` posts",
    "labelled": "Gave a label",
    "dry-run": "Dry run, so nothing was posted",
    "silent": "Stayed silent",
}


def of_entries(entries: Sequence[Entry], consultations: Sequence[Consultation]) -> str:
    blocks = []
    for entry in entries:
        reason = f" (`{entry.reason}`)" if entry.reason else ""
        heading = _HEADINGS[entry.action].format(version=entry.reply_digest)
        blocks.append(f"### {entry.kind.capitalize()} {entry.number}: {heading}{reason}")
        if entry.reply:  # A reply is already safe to show. With a silence, this is what is wrong with the settings.
            blocks.append(plain(entry.reply) if entry.action in ("silent", "labelled") else entry.reply)
    if workings := [f"- {plain(line)}" for line in dict.fromkeys(_workings(entries, consultations))]:
        blocks += ["#### The language model", "\n".join(workings)]
    return "\n\n".join(blocks)


def _workings(entries: Sequence[Entry], consultations: Sequence[Consultation]) -> Iterator[str]:
    yield from (entry.note for entry in entries if entry.note)
    for asked in consultations:
        yield from [asked.fault] if asked.fault else ()
        yield from (f"Failed check: {failure}" for failure in asked.failures)
        yield from (f"Looked up: {look_up}" for look_up in asked.look_ups)
    if consultations:
        yield f"It used {sum(asked.tokens for asked in consultations):,} tokens."
    elif any(entry.written_by == "model" for entry in entries):
        yield "Its answer was kept from an earlier run, and cost nothing."


def of_refresh(done: Refreshed) -> str:
    counts = [
        f"- {plain(name)}: {changes.added} threads added, {changes.updated} updated"
        for name, changes in done.changes.items()
    ]
    counts += [f"- {done.dropped} deleted or transferred threads dropped"] * bool(done.dropped)
    counts += [f"- {plain(done.note)}"] if done.note else []
    problems = [f"- **To mend:** {plain(problem)}" for problem in done.problems]
    return "### Refreshed the index\n\n" + "\n".join(counts + problems)
