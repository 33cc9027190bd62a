"""Makes an answer of a language model's statement. Its words stay text, and link only to what it was offered."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from bot.triage.answer import PROBABILITY, Advice, Answer, Consultation, Point, Source, Statement
from bot.triage.check import language_of
from bot.triage.dossier import Dossier
from bot.triage.reply import safety
from indexer.threads import Thread
from knowledge.catalogue.steps import STEPS_SHOWN, Step
from knowledge.diagnosis.results import Cause, Question

_MOST_QUESTIONS = _MOST_LINKS = 2
_MOST_SUSPECTS = 4
_TITLE_CHARS = 70
ADDRESS = re.compile(r"https?://[^\s<>()\[\]`\"']*[^\s<>()\[\]`\"'.,;:!?]")
_HEADING = re.compile(r"^\s*(?:likely|possible) cause:\s*", re.I)
_NUMBER = re.compile(r"#([0-9]{1,9})\b")
_LINES = re.compile(r"L[0-9]{1,7}(?:-L[0-9]{1,7})?")


def sources_of(statement: Statement, offered: Mapping[str, Source], thread: Thread) -> tuple[Source, ...]:
    """Those of the offered that it names, by address or by number."""
    prose = " ".join([statement.headline, statement.explanation, *(one.text for one in statement.steps)])
    named = [_offered(url, offered) for url in (*statement.cites, *statement.suspects, *ADDRESS.findall(prose))]
    for number in _NUMBER.findall(prose):
        ending = re.compile(rf"/{re.escape(thread.repository)}/(?:issues|pull|discussions)/{number}$", re.I)
        named += [source for url, source in offered.items() if ending.search(url)]
    return tuple(dict.fromkeys(filter(None, named)))


def _offered(url: str, offered: Mapping[str, Source]) -> Source | None:
    """A file may be linked at other lines than it was shown at."""
    page, _, lines = url.partition("#")
    if url in offered or "/blob/" not in page or not (_LINES.fullmatch(lines) or not lines):
        return offered.get(url)
    file = next((source for address, source in offered.items() if address.partition("#")[0] == page), None)
    return file and Source(url=url, title=f"{file.title}:{lines.replace('L', '')}".rstrip(":"))


def as_answer(consultation: Consultation, dossier: Dossier) -> Answer:
    statement = consultation.statement
    if statement is None or not statement.speak:
        return Answer(written_by="model", silence="model-declined")
    sources = {source.url: source for source in consultation.sources}
    prose = partial(safety.prose, links=sources.keys(), home=dossier.thread.repository)
    evidence = tuple(
        line.strip() for line in statement.evidence if line.strip() and line.strip() in dossier.report.text
    )
    headline = prose(_HEADING.sub("", statement.headline)).rstrip(".。")
    heading = "Likely cause" if statement.confidence == "high" else "Possible cause"
    point = Point(
        headline=f"{heading}: {headline}.",
        explanation=prose(statement.explanation),
        steps=tuple(_step(one, prose) for one in statement.steps[:STEPS_SHOWN]),
    )
    asking = enumerate(statement.questions[:_MOST_QUESTIONS], 1)
    linked = point.explanation + "".join(step.text for step in point.steps)
    cited = [sources[url] for url in dict.fromkeys(statement.cites) if url in sources]
    return Answer(
        written_by="model",
        proof="model",
        confidence=statement.confidence,
        probability=PROBABILITY[statement.confidence],
        objection=_objection(consultation, statement),
        points=(point,),
        questions=tuple(
            Question(fact=f"model-{n}", text=prose(one.text), command=one.command or None) for n, one in asking
        ),
        links=tuple(_short(one) for one in cited if safety.address(one.url) not in linked)[:_MOST_LINKS],
        suspects=tuple(_short(sources[url]) for url in statement.suspects if url in sources)[:_MOST_SUSPECTS],
        drawn_on=tuple(dossier.library.cases({one.case_id for one in consultation.sources if one.case_id})),
        offers_probe=statement.probe and "probe" not in dossier.report.details and not dossier.verdicts,
        causes=_causes(statement, headline, point, evidence, dossier),
        evidence=evidence,
    )


def _objection(consultation: Consultation, statement: Statement) -> str | None:
    return "failed-check" if consultation.failures else "low-confidence" if statement.confidence == "low" else None


def _step(advice: Advice, prose: Callable[[str], str]) -> Step:
    command = (advice.command or "").strip()
    return Step(text=prose(advice.text), command=command or None, language=language_of(command))


def _short(source: Source) -> Source:
    title = source.title if len(source.title) <= _TITLE_CHARS else f"{source.title[: _TITLE_CHARS - 1]}…"
    return source.model_copy(update={"title": title})


def _causes(
    statement: Statement, summary: str, point: Point, evidence: tuple[str, ...], dossier: Dossier
) -> tuple[Cause, ...]:
    fixes = [fix for fix in dossier.catalogue.fixes if fix.cause == statement.cause]
    if not fixes:
        return ()
    cause = Cause(
        id=fixes[0].cause,
        fix=fixes[0].cause,
        confidence="likely" if statement.confidence == "high" else "possible",
        probability=PROBABILITY[statement.confidence],
        summary=summary,
        reasons=(point.explanation,),
        evidence=evidence,
        steps=point.steps,
    )
    return (cause,)
