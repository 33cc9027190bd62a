"""A report's sections in the form that phrases are searched in, less what does not bear on its trouble."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from knowledge.catalogue.phrases import Text, Texts
from knowledge.reading.harmless import lines_of
from knowledge.reading.prose import claims
from knowledge.reading.sections import PROSE_CHARS, Section, divide
from knowledge.report import Error, Report

OPENING_CHARS = 1200  # of prose: the trouble is told first, and words further apart are seldom about one thing
MOST_WORK = 500_000_000  # steps of `Text.work` for all of a project's phrases
_ABOUT_THE_GPU = re.compile(
    r"gpu|cud(?:a|nn)|cublas|cuinit|nccl|nvidia|driver|[rg]tx|\.dll|\.so\b|librar|xformers|bitsandbytes|显[卡存]|rocm"
    r"|image (?:python )?extension|undefined symbol|(?:to|on) (?:the )?cpu$",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(r"\wError: ")


@dataclass(frozen=True)
class ReportText:
    title: Text
    opening: Text  # the title and the reporter's first sentences
    prose: Text  # the title and all their sentences
    logs: Text
    code: Text  # and commands
    dumps: Text

    @classmethod
    def of(cls, report: Report) -> "ReportText":
        lines: dict[Section, list[str]] = defaultdict(list)
        for section, line in divide(report.text.removeprefix(report.title)):
            lines[section].append(claims.current(line) if section is Section.PROSE else line)
        title, sentences = claims.current(report.title[:PROSE_CHARS]), lines[Section.PROSE]
        prose = Text([title, *sentences], prose=True)
        logs = _without(lines[Section.LOG], lines_of("advice"))
        quieter = _without(logs, lines_of("start-up"))
        if len(quieter) < len(logs) and not _ABOUT_THE_GPU.search(report.title):
            logs = logs if Texts(Text(quieter), prose).find(("@gpu-unseen", "@gpu-unused")) else quieter
        return cls(
            title=Text([title], prose=True),
            opening=Text([title, "\n".join(sentences)[:OPENING_CHARS]], prose=True),
            prose=prose,
            logs=Text(logs),
            code=Text(lines[Section.CODE]),
            dumps=Text(lines[Section.DUMP]),
        )

    @cached_property
    def live(self) -> Texts:
        """Where a failure can show."""
        return Texts(self.logs, self.prose)

    @cached_property
    def whole(self) -> Texts:
        return Texts(self.logs, self.prose, self.code, self.dumps)

    def affords(self, phrases: tuple[str, ...]) -> bool:
        """Whether searching for all of these takes a few seconds at worst. Each alone does, but they add up."""
        texts = (self.title, self.opening, self.prose, self.logs, self.code, self.dumps)
        return all(total <= MOST_WORK for total in accumulate(work for text in texts for work in text.work(phrases)))

    def shows(self, error: Error) -> bool:
        """Whether an error that was read is a current failure, and not a quotation, a memory or a dump's aside."""
        line = error.evidence.lower()
        if (
            error.count == 1
            and any(phrase in line for phrase in lines_of("advice"))
            and not _EXCEPTION.search(error.evidence)
        ):
            return False
        if line in self.live.folded:
            return True
        # Its line was set aside, so it counts only if another line, or the rest of that one, has it too.
        if any(phrase in line for phrase in lines_of("start-up")):
            return error.code.lower() in self.live.folded
        return error.count > 1 or any(
            part in self.prose.folded and re.search("error|fail|out of memory", part)
            for part in claims.current(error.evidence).lower().split("\n")
        )


def _without(lines: list[str], phrases: tuple[str, ...]) -> list[str]:
    folded = "\n".join(lines).lower()
    present = [phrase for phrase in phrases if phrase in folded]
    if not present:
        return lines
    return [
        line
        for line in lines
        if len(line) > PROSE_CHARS or not any(map(line.lower().__contains__, present)) or _EXCEPTION.search(line[:80])
    ]
