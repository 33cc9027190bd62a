"""The language model, if the operator chooses one, and what it may cost."""

from typing import Literal, Self

from pydantic import Field, HttpUrl, SecretStr, model_validator

from bot.settings.base import CoreSettings

PROVIDERS = ("openai", "anthropic")


class LlmSettings(CoreSettings):
    llm: str | None = Field(None, description="`PROVIDER:NAME`, or a model's name at the URL. Unset, none is used.")
    llm_url: HttpUrl | None = Field(None, description="An OpenAI-compatible server, such as `http://host:8000/v1`.")
    llm_key: SecretStr | None = Field(None, description="The provider's or the server's API key.")
    llm_timeout: float = Field(180, gt=0, description="Seconds that the model may spend on one answer.")
    llm_concurrency: int = Field(4, ge=1, description="Threads that one process has it work on at once.")
    llm_look_ups: int = Field(8, ge=0, le=50, description="Look-ups that it may make for one answer.")
    llm_images: int = Field(2, ge=0, le=10, description="Pictures of a report that it is sent.")
    llm_threads: Literal["failures", "gpu-failures"] = Field("failures", description="Which reports it is sent.")
    # About fifty answers: more than most trackers need, and a few dollars at the prices of large models.
    llm_daily_tokens: int = Field(1_000_000, ge=0, description="Tokens in any 24 hours, for all replicas together.")
    llm_author_tokens: int = Field(150_000, ge=0, description="Of those, the most that one author's threads get.")
    llm_for_visitors: bool = Field(False, description="Let the site's visitors reach it. They count as one author.")

    @model_validator(mode="after")
    def _names_a_provider(self) -> Self:
        provider, _, name = (self.llm or "").partition(":")
        if self.llm and not self.llm_url and not (provider in PROVIDERS and name):
            raise ValueError(
                f"GPU_TRIAGE_LLM is {self.llm!r}; write openai:NAME or anthropic:NAME, or set GPU_TRIAGE_LLM_URL too."
            )
        if self.llm and not (self.llm_url or self.llm_key):  # Its SDK would use any credentials that it finds.
            raise ValueError(f"GPU_TRIAGE_LLM_KEY is not set, and {provider} needs one.")
        return self
