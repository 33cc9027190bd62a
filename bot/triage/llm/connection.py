"""The operator's model, as pydantic-ai knows it. A connection belongs to the event loop that opened it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from bot.settings.llm import LlmSettings

_ANSWER_TOKENS = 8000  # a reasoning model thinks in these too
_RETRIES = 1


@asynccontextmanager
async def connect(settings: LlmSettings) -> AsyncIterator[Model]:
    key = settings.llm_key.get_secret_value() if settings.llm_key else None
    provider, _, name = (settings.llm or "").partition(":")
    if provider == "anthropic" and not settings.llm_url:
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
        from pydantic_ai.providers.anthropic import AnthropicProvider

        cached = AnthropicModelSettings(max_tokens=_ANSWER_TOKENS, anthropic_cache_instructions=True)
        async with AsyncAnthropic(api_key=key, timeout=settings.llm_timeout, max_retries=_RETRIES) as claude:
            yield AnthropicModel(name, provider=AnthropicProvider(anthropic_client=claude), settings=cached)
        return
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    url = str(settings.llm_url) if settings.llm_url else None
    # With no key the SDK would send OPENAI_API_KEY, which is not for another server to see.
    key, name = (key or "none", settings.llm or "") if url else (key, name)
    async with AsyncOpenAI(base_url=url, api_key=key, timeout=settings.llm_timeout, max_retries=_RETRIES) as client:
        # A small server refuses a limit that is more than its context has room for.
        limit = None if url else ModelSettings(max_tokens=_ANSWER_TOKENS)
        yield OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client), settings=limit)
