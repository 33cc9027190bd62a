"""One conversation with a language model: the dossier, its look-ups, its answer, and one chance to mend that."""

import asyncio
from collections.abc import Sequence

from pydantic_ai import Agent, BinaryContent, ModelRetry, RunUsage, Tool, ToolOutput, UsageLimits, exceptions

from bot.settings.llm import LlmSettings
from bot.triage import check
from bot.triage.answer import Consultation, Statement
from bot.triage.dossier import Dossier
from bot.triage.llm.connection import connect
from bot.triage.llm.images import images_of
from bot.triage.llm.prompt import first_message, instructions
from bot.triage.llm.statement import as_answer, sources_of
from bot.triage.llm.tools import Tools
from bot.triage.reply.render import SCREEN, visible_length

_MOST_REQUESTS = 7
_FAULTS: tuple[tuple[type[Exception] | tuple[type[Exception], ...], str], ...] = (
    ((TimeoutError, exceptions.ModelTimeoutError), "did not answer in time"),
    ((exceptions.ModelRateLimitError, exceptions.ModelQuotaExceededError), "is rate-limited, or its quota is used up"),
    (exceptions.ModelAuthenticationError, "refused the key"),
    (exceptions.ModelNotFoundError, "is not known at that address"),
    (exceptions.ModelContextWindowExceededError, "has too small a context"),
    (exceptions.ModelConnectionError, "could not be reached"),
    (exceptions.ContentFilterError, "refused to answer"),
    (exceptions.UsageLimitExceeded, "ran out of tokens or turns before it answered"),
    (exceptions.UnexpectedModelBehavior, "gave no valid call of the tool `answer`"),
)


class _Limits(UsageLimits):
    def check_tokens(self, usage: RunUsage) -> None:
        """A response has been paid for, so it is used. The limit stops the next request."""


def explain_fault(error: Exception) -> str:
    """In our own words, since a server's may repeat the key or the report."""
    other = f"failed ({getattr(error, 'status_code', None) or type(error).__name__})"
    return f"The language model {next((words for kind, words in _FAULTS if isinstance(error, kind)), other)}."


class Investigation:
    def __init__(self, settings: LlmSettings, dossier: Dossier, earlier: Statement | None = None) -> None:
        self._settings, self._dossier, self._earlier = settings, dossier, earlier
        self._tools = Tools(dossier, settings.llm_look_ups)
        self._usage = RunUsage()
        self._latest: Consultation | None = None

    @property
    def cases_shown(self) -> set[str]:
        return {source.case_id for source in self._tools.seen.sources.values() if source.case_id}

    def run(self, most_tokens: int) -> Consultation:
        """Blocks, and raises nothing for a model's fault."""
        message = self._tools.note(first_message(self._dossier, self._earlier))
        images = [BinaryContent(data, media_type=kind) for data, kind in images_of(self._dossier, self._settings)]
        try:
            asyncio.run(asyncio.wait_for(self._ask(message, images, most_tokens), self._settings.llm_timeout))
        except Exception as error:  # a server that is not quite compatible can break the SDK in any way
            # An answer that was still to be mended is worth a maintainer's look.
            self._latest = self._latest or Consultation(fault=explain_fault(error))
        # A request may be billed though no count came back for it.
        tokens = self._usage.total_tokens or max(1, self._usage.requests) * (len(instructions()) + len(message)) // 4
        return (self._latest or Consultation()).model_copy(
            update={"look_ups": tuple(self._tools.made), "tokens": tokens}
        )

    async def _ask(self, message: str, images: Sequence[BinaryContent], most_tokens: int) -> None:
        async with connect(self._settings) as model:
            agent = Agent(
                model,
                instructions=instructions(),
                output_type=ToolOutput(Statement, name="answer", strict=False),
                tools=[Tool(tool, strict=False, sequential=True) for tool in self._tools.offered()],
                retries=2,
            )
            agent.output_validator(self._check)
            limits = _Limits(request_limit=_MOST_REQUESTS, total_tokens_limit=most_tokens)
            try:
                await agent.run([message, *images] if images else message, usage=self._usage, usage_limits=limits)
            except exceptions.ModelHTTPError:
                if not images or self._usage.requests:
                    raise
                await agent.run(message, usage=self._usage, usage_limits=limits)  # It may take no pictures.

    def _check(self, statement: Statement) -> Statement:
        dossier, seen, may_mend = self._dossier, self._tools.seen, self._latest is None
        checked = Consultation(statement=statement, sources=sources_of(statement, seen.sources, dossier.thread))
        failures = check.failures(statement, dossier, seen) if statement.speak else []
        if statement.speak and not statement.headline.strip():
            failures.append("The answer has no headline.")
        elif statement.speak and (over := visible_length(as_answer(checked, dossier), dossier) - SCREEN) > 0:
            failures.append(f"The reply is {over} characters too long for one screen.")
        self._latest = checked.model_copy(update={"failures": tuple(failures)})
        if failures and may_mend:
            raise ModelRetry("Mend or leave out each of these, and call `answer` again:\n" + "\n".join(failures))
        return statement
