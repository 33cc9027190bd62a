"""Single questions to the operator's model, outside any thread."""

import asyncio
from typing import Literal, TypeVar

from pydantic_ai import Agent, ToolOutput

from bot.settings.llm import LlmSettings
from bot.triage.llm.connection import connect
from bot.triage.llm.investigation import explain_fault
from knowledge.base import Frozen, UserError

Output = TypeVar("Output", bound=Frozen)


class Sum(Frozen):
    result: Literal[4]


def ask(settings: LlmSettings, instructions: str, message: str, output: type[Output]) -> tuple[Output, int]:
    """Blocks. The model's call of the tool `answer`, and the tokens that it took. Any fault is a UserError."""

    async def run() -> tuple[Output, int]:
        async with connect(settings) as model:
            agent = Agent(model, instructions=instructions, output_type=ToolOutput(output, name="answer", strict=False))
            result = await agent.run(message)
            return result.output, result.usage.total_tokens

    try:
        return asyncio.run(asyncio.wait_for(run(), settings.llm_timeout))
    except Exception as error:
        raise UserError(explain_fault(error)) from None


def try_out(settings: LlmSettings) -> int:
    """One small call, which needs what an answer needs: the key, the model's name and tool calls."""
    return ask(settings, "Answer by calling the tool `answer`.", "What is 2 + 2?", Sum)[1]
