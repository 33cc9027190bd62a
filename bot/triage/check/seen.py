"""What a language model was shown while it worked on one report."""

from dataclasses import dataclass, field

from bot.triage.answer import Source


@dataclass
class Seen:
    texts: list[str] = field(default_factory=list)  # the prompt and each look-up's result; a quote may come from these
    sources: dict[str, Source] = field(default_factory=dict)  # what it may cite, by address; no link of the report's
    endorsed: list[str] = field(default_factory=list)  # maintainers' comments, and passages of the project's docs
