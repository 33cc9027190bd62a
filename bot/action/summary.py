"""The Markdown of a run's job summary."""

from collections.abc import Iterable

from bot.action.refresh import Refreshed
from bot.state.journal import Entry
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


def of_entries(entries: Iterable[Entry]) -> str:
    blocks = []
    for entry in entries:
        reason = f" (`{entry.reason}`)" if entry.reason else ""
        heading = _HEADINGS[entry.action].format(version=entry.reply_digest)
        blocks.append(f"### {entry.kind.capitalize()} {entry.number}: {heading}{reason}")
        if entry.reply:  # A reply is already safe to show. With a silence, this is what is wrong with the settings.
            blocks.append(plain(entry.reply) if entry.action in ("silent", "labelled") else entry.reply)
    return "\n\n".join(blocks)


def of_refresh(done: Refreshed) -> str:
    counts = [
        f"- {plain(name)}: {changes.added} threads added, {changes.updated} updated"
        for name, changes in done.changes.items()
    ]
    counts += [f"- {done.dropped} deleted or transferred threads dropped"] * bool(done.dropped)
    counts += [f"- {plain(done.note)}"] if done.note else []
    problems = [f"- **To mend:** {plain(problem)}" for problem in done.problems]
    return "### Refreshed the index\n\n" + "\n".join(counts + problems)
