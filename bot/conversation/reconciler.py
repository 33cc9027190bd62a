"""Brings one thread up to date: read it, plan, act, and then learn from it."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from http import HTTPStatus
from typing import TYPE_CHECKING

from bot.conversation import labels
from bot.conversation.briefing import Briefing
from bot.conversation.commands.pending import unanswered
from bot.conversation.commands.replay import replay
from bot.conversation.config import RepositoryConfig, load_config
from bot.conversation.execute import Executor
from bot.conversation.live import LiveGitHub
from bot.conversation.memory import Memory, ServerMemory
from bot.conversation.observe import Observer
from bot.conversation.obstacles import obstacle
from bot.conversation.plan import awaits_first_reply, needs_triage, plan, would_notify
from bot.conversation.review.feedback import count_feedback
from bot.conversation.situation import Conversation, Settled, Situation
from bot.github import GitHub, GitHubError, NotInstalled, Repository, ThreadGone, ThreadMoved
from bot.github.errors import ignoring
from bot.github.releases import Releases
from bot.settings.conversation import ConversationSettings
from bot.state.drafts import Drafts
from bot.state.feedback import FeedbackStore
from bot.state.fix_files import FixFiles
from bot.state.journal import Entry, Journal
from bot.triage.answer import Consultation
from bot.triage.llm import Consultant, Ledger
from indexer.index import Index
from indexer.threads import Thread, ThreadRef
from knowledge.report import Report

if TYPE_CHECKING:
    from bot.probe import Probes

log = logging.getLogger(__name__)

_MOST_HISTORY = 500  # entries of one thread; only changes are recorded, so a busy thread has dozens
_MOST_SETTLED = 10_000  # threads remembered as needing nothing; forgetting one costs one more diagnosis
_MOST_LOOKS = 20  # threads of a repository that one catch-up rereads for their thumbs


class Reconciler:
    """Different threads may be reconciled at once. The caller sees to it that one thread never is."""

    def __init__(
        self,
        github: GitHub,
        index: Index,
        journal: Journal,
        settings: ConversationSettings,
        probes: "Probes | None" = None,
        *,
        memory: Memory | None = None,
        on_consulted: Callable[[Consultation], None] = lambda _: None,
    ) -> None:
        self._github = github
        self._index = index
        self._journal = journal
        self._settings = settings
        self._probes = probes
        self._memory = memory or ServerMemory(journal, settings.backlog_grace)
        self._drafts = Drafts(journal.engine)
        self._feedback = FeedbackStore(journal.engine)
        self._fix_files = FixFiles(journal.engine)
        self._releases = Releases()
        ledger, waits = Ledger(journal.engine, settings), not self._memory.lasts
        self._model = Consultant(settings, ledger, on_consulted=on_consulted, waits=waits) if settings.llm else None
        self._settled: dict[ThreadRef, Settled] = {}
        self._warned: dict[int, tuple[str, ...]] = {}  # by repository

    async def reconcile(self, ref: ThreadRef, installation_id: int | None = None) -> list[Entry]:
        """What was said, or why nothing was. Safe to repeat, which is how to deal with any error it raises."""
        try:
            entries = await self._reconcile(ref, installation_id)
        except GitHubError as error:
            if not error.transient:
                await asyncio.to_thread(self._give_back, ref)
            raise
        if any(entry.reason == "archived" for entry in entries):
            await asyncio.to_thread(self._give_back, ref)
        return entries

    def _give_back(self, ref: ThreadRef) -> None:
        """An approved draft that cannot be posted waits again, in the maintainer's wording if they gave one."""
        draft = self._drafts.of(ref.repository, ref.number)
        if draft and self._drafts.give_back(draft):
            about = draft.model_dump(include={"repository", "number", "kind", "private", "url", "title"})
            self._journal.record(Entry(**about, action="drafted", reason="post-refused", automatic=True))

    async def _reconcile(self, ref: ThreadRef, installation_id: int | None) -> list[Entry]:
        if not self._settings.serves(ref.repository):
            return [_passed_over(ref, "owner-not-served")]
        repository = await self._repository(ref.repository, installation_id)
        if repository is None:
            return [_passed_over(ref, "no-access")]
        if not self._settings.serves(repository.name):  # It has been transferred since the event.
            return [_passed_over(ref, "owner-not-served")]
        owner = await asyncio.to_thread(self._index.store.github_id, repository.name)
        if owner not in (None, repository.id):
            return [_passed_over(ref, "no-access")]  # What is stored under this name is another repository's.
        try:
            thread = await repository.thread(ref)
        except (ThreadGone, ThreadMoved) as change:
            return [await self._drop(ref, change)]
        if thread.is_pull_request or repository.archived:
            return [_passed_over(ref, "archived" if repository.archived else "pull-request")]
        observer = Observer(repository)
        situation = await self._observe(repository, thread, observer)
        entries, report = await self._converse(repository, situation)
        if self._memory.lasts:
            if replayed := await replay([situation.talk], observer, self._index.store, self._journal):
                await asyncio.to_thread(self._journal.record, *replayed)
            await asyncio.to_thread(self._index.learn, thread, report, github_id=owner)
            await count_feedback(situation, entries, repository, observer, self._feedback)
        return entries

    async def notice(self, repository: Repository) -> RepositoryConfig:
        """Note a repository's mode ahead of its first event, so that what is opened from now on is no backlog."""
        config = await self._config(repository)
        await self._memory.new_since(repository, config.mode)
        for problem in config.problems:
            log.warning("invalid repository settings", extra={"repository": repository.name, "problem": problem})
        return config

    async def due(self, repository: Repository) -> list[ThreadRef]:
        """Threads that need a look though no event says so: an approved draft's, and those with thumbs to count."""
        approved = await asyncio.to_thread(self._drafts.approved, repository.name)
        replied = await asyncio.to_thread(self._feedback.due, repository.name, _MOST_LOOKS)
        return [*(draft.ref for draft in approved), *replied]

    async def _config(self, repository: Repository) -> RepositoryConfig:
        config = await load_config(repository, self._settings, self._fix_files)
        for warning in config.warnings if config.warnings != self._warned.get(repository.id) else ():
            log.warning("a fix file has a mistake", extra={"repository": repository.name, "problem": warning})
        self._warned[repository.id] = config.warnings
        return config

    async def _observe(self, repository: Repository, thread: Thread, observer: Observer) -> Situation:
        config = await self._config(repository)
        situation = Situation(
            talk=await asyncio.to_thread(Conversation.of, thread, await self._github.login()),
            config=config,
            now=datetime.now(UTC),
            new_since=await self._memory.new_since(repository, config.mode),
        )
        situation = await asyncio.to_thread(self._recall, situation)
        return await observer.people(await observer.commands(situation))

    def _recall(self, situation: Situation) -> Situation:
        ref = situation.ref
        situation = replace(
            situation,
            history=tuple(self._journal.entries(repository=ref.repository, number=ref.number, limit=_MOST_HISTORY)),
            verdicts=self._probes.verdicts(ref) if self._probes else {},
            draft=self._drafts.of(ref.repository, ref.number),
            rejected=self._feedback.rejected(ref),
        )
        settled = self._settled.get(ref)
        return replace(situation, settled=settled if settled and settled.under == situation.inputs else None)

    async def _converse(self, repository: Repository, situation: Situation) -> tuple[list[Entry], Report | None]:
        """With the report, if it was read from the title and body alone: the index then need not read it again."""
        live = LiveGitHub(self._github, repository, self._releases, self._index)
        briefing = Briefing(live, self._settings, self._model, self._memory.lasts)
        situation = await self._before_approval(repository, situation, briefing)
        triaging, cap = needs_triage(situation), situation.config.file.hourly_cap
        if self._model and awaits_first_reply(situation):  # No answer is paid for that could not be posted.
            room = await self._memory.may_reply(repository, situation.ref, cap, claim=False)
            situation = replace(situation, capped=not room)
        result = await briefing.triage(situation) if triaging else None
        if labels.contemplated(situation, result):
            situation = replace(situation, labellers=await repository.issues.labellers(situation.thread))
        if would_notify(situation, result) and not await self._memory.may_reply(repository, situation.ref, cap):
            situation = replace(situation, capped=True)
        effects = await asyncio.to_thread(plan, situation, result)
        executor = Executor(situation.ref, repository, self._index.store, self._journal, self._probes)
        entries = await executor.run(situation, effects)
        if triaging:
            self._settle(situation, entries)
        return entries, result.report if result and not result.dossier.follow_ups else None

    async def _before_approval(self, repository: Repository, situation: Situation, briefing: Briefing) -> Situation:
        """An approval covers the thread and the quotes as they were, so both are read again."""
        draft, commanded = situation.open_draft, bool(unanswered(situation, "approve"))
        if draft and (commanded or draft.state == "approved") and not await briefing.may_still_quote(situation, draft):
            return replace(situation, draft=draft.model_copy(update={"basis": ""}))
        if commanded and not draft:
            if result := await briefing.triage(situation):
                await briefing.live.reread(result.answer.quoted)
            return replace(situation, opening_edited=await repository.was_edited(situation.thread))
        return situation

    def _settle(self, situation: Situation, entries: list[Entry]) -> None:
        """Remember a diagnosis that left no trace on GitHub, so that the next event does not repeat the work."""
        outcome = next((entry for entry in reversed(entries) if entry.automatic), None)
        quiet = outcome and outcome.action in ("silent", "dry-run") and not situation.capped
        reason = (outcome.reason or "unchanged") if outcome and quiet and obstacle(situation) is None else None
        self._settled.pop(situation.ref, None)
        self._settled[situation.ref] = Settled(situation.inputs, reason, labels.may_label(situation))
        if len(self._settled) > _MOST_SETTLED:
            del self._settled[next(iter(self._settled))]

    async def _drop(self, ref: ThreadRef, change: ThreadGone | ThreadMoved) -> Entry:
        """A transferred thread is only learned here. Replying is for its own job, in its new repository."""
        await asyncio.to_thread(self._index.store.remove, ref)
        await asyncio.to_thread(self._journal.remove_thread, ref)
        if isinstance(change, ThreadGone):
            return _passed_over(ref, "deleted")
        moved = change.ref
        learns = self._memory.lasts and self._settings.serves(moved.repository)
        if learns and (home := await self._repository(moved.repository, None)):
            await asyncio.to_thread(self._index.learn, await home.thread(moved))
        return _passed_over(ref, "transferred")

    async def _repository(self, name: str, installation_id: int | None) -> Repository | None:
        """None where we are not, or no longer, installed. An App can still read such a repository if it is public."""
        with ignoring(HTTPStatus.NOT_FOUND), suppress(NotInstalled):
            repository = await self._github.repository(name, installation_id)
            return repository if repository.installation_id or not self._github.app else None
        return None


def _passed_over(ref: ThreadRef, reason: str) -> Entry:
    """For the log alone: nothing is stored of a thread that is gone, or is none of our business."""
    return Entry(**ref.model_dump(), private=True, action="silent", reason=reason, automatic=True)
