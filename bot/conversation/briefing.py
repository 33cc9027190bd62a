"""Takes a thread to the pipeline, with its attached logs and all that its repository has set."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

from anyio import to_thread

from bot.conversation.commands.pending import unanswered
from bot.conversation.live import LiveGitHub
from bot.conversation.obstacles import circumstances
from bot.conversation.reporter import read_additions
from bot.conversation.review.drafts import quoted_digest
from bot.conversation.situation import Situation
from bot.packages import open_index
from bot.settings.conversation import ConversationSettings
from bot.state.drafts import Draft
from bot.triage.llm import Consultant
from bot.triage.pipeline import Options, Triage, triage
from bot.triage.projects import open_projects
from indexer.cases import Scope
from knowledge.text import InputTooLarge


@dataclass(frozen=True)
class Briefing:
    live: LiveGitHub
    settings: ConversationSettings
    model: Consultant | None
    keeps_fixes: bool  # the site at `public_url` has the repository's fix files, as it does not for the Action

    async def triage(self, situation: Situation) -> Triage | None:
        """None when the report is too large to read."""
        file = situation.config.file
        follow_ups, logs = await read_additions(self.live.github, situation.talk, self.settings.max_attachment_bytes)
        projects, repository = open_projects(self.settings), self.live.repository
        commanded = bool(unanswered(situation, "diagnose", "approve"))
        options = Options(
            circumstances=circumstances(situation, logs, for_command=commanded),
            catalogue=await asyncio.to_thread(lambda: situation.config.catalogue),
            cutoff=file.cutoff,
            scope=self._scope(situation),
            verdicts=situation.verdicts,
            logs=logs,
            live=self.live,
            project=await asyncio.to_thread(projects.get, repository.name) if projects else None,
            package_index=open_index(self.settings),
            model=self.model and replace(self.model, private=repository.private and file.send_to_model),
            environment_command=file.environment_command,
            public_url=self.settings.public_url,
            own_pages=self.keeps_fixes and not repository.private,
        )
        run = partial(triage, situation.thread, index=self.live.index, options=options, follow_ups=follow_ups)
        try:
            # A slow model must neither use up asyncio's few threads nor hold up a shutdown.
            return await to_thread.run_sync(run, abandon_on_cancel=True)
        except InputTooLarge:
            return None

    async def may_still_quote(self, situation: Situation, draft: Draft) -> bool:
        """What it quotes may have been edited, deleted, forgotten or made private while it waited."""
        stored = partial(self.live.index.store.by_ids, draft.cites, self._scope(situation))
        if not await self.live.reread(list((await asyncio.to_thread(stored)).values())):
            return False
        cases = await asyncio.to_thread(stored)
        return cases.keys() == set(draft.cites) and quoted_digest(cases.values()) == draft.workings.quoted

    def _scope(self, situation: Situation) -> Scope:
        repository = self.live.repository
        # The empty name holds the operator's own documents.
        names = frozenset({repository.name, "", *map(str.lower, situation.config.file.also_search)})
        return Scope(repositories=names, private_of=repository.name if repository.private else None)
