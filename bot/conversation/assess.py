"""Gathers what a diagnosis needs, and makes it: the attached logs, and the cases that this repository may cite."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus

from bot.conversation.assessment import Assessment
from bot.conversation.commands.pending import unanswered
from bot.conversation.reporter import read_additions
from bot.conversation.situation import Situation
from bot.github import GitHub, Repository
from bot.github.errors import ignoring
from bot.github.releases import Releases
from bot.settings.conversation import ConversationSettings
from bot.state.drafts import Draft
from bot.triage.citations import similar_cases
from bot.triage.pipeline import Options, examine, query_for
from indexer.cases import Case, Match, Scope
from indexer.index import Index
from knowledge.report import Report
from knowledge.text import InputTooLarge


@dataclass(frozen=True)
class Assessor:
    github: GitHub
    repository: Repository
    index: Index
    settings: ConversationSettings
    releases: Releases
    keeps_fixes: bool  # the site at `public_url` has the repository's fix files, as it does not for the Action

    async def assess(self, situation: Situation) -> Assessment | None:
        """None when the report is too large to read."""
        file, thread, current = situation.config.file, situation.thread, situation.talk.diagnosis
        added = await read_additions(self.github, situation.talk, self.settings.max_attachment_bytes)
        options = Options(
            catalogue=await asyncio.to_thread(lambda: situation.config.catalogue),
            cutoff=file.cutoff,
            environment_command=file.environment_command,
            public_url=self.settings.public_url,
            own_pages=self.keeps_fixes and not self.repository.private,
            asked=bool(unanswered(situation, "diagnose", "similar", "probe") or (current and current.marker.command)),
            verdicts=situation.verdicts,
        )
        try:
            report, diagnosis = await asyncio.to_thread(examine, thread, options, added.texts)
        except InputTooLarge:
            return None
        wanted = options.asked or diagnosis.silence != "request"
        similar = await self._similar(situation, report, added.texts) if wanted else ()
        return Assessment(thread, added, options, report, diagnosis, similar)

    async def _similar(self, situation: Situation, report: Report, follow_ups: Sequence[str]) -> tuple[Match, ...]:
        thread, hidden = situation.thread, set[str]()
        while True:
            query = query_for(thread, self._scope(situation, hidden), follow_ups)
            matches = await asyncio.to_thread(self.index.search, query, report=report, thread=thread)
            similar = similar_cases(matches, situation.config.file.cutoff)
            if not (closed := await self._no_longer_public([match.case for match in similar])):
                return await self.releases.completed(self.repository, similar)
            hidden |= closed

    async def may_still_cite(self, situation: Situation, draft: Draft) -> bool:
        """A case may have been deleted, forgotten or made private while the draft waited."""
        cases = await asyncio.to_thread(self.index.store.by_ids, draft.cites, self._scope(situation, set()))
        return cases.keys() == set(draft.cites) and not await self._no_longer_public(list(cases.values()))

    def _scope(self, situation: Situation, hidden: set[str]) -> Scope:
        name, others = self.repository.name, {other.lower() for other in situation.config.file.also_search}
        # The empty name holds the operator's own documents.
        return Scope(
            repositories=frozenset({name, "", *others - hidden}), private_of=name if self.repository.private else None
        )

    async def _no_longer_public(self, cases: list[Case]) -> set[str]:
        """The index may not have heard that a repository was made private, so GitHub is asked before it is quoted."""
        names = {case.repository.lower() for case in cases} - {self.repository.name.lower(), ""}
        return {name for name in names if not await self._is_public(name)}

    async def _is_public(self, name: str) -> bool:
        with ignoring(HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.UNAVAILABLE_FOR_LEGAL_REASONS):
            return not (await self.repository.request("GET", f"/repos/{name}"))["private"]
        return False
