"""`gpu-triage evaluate`"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from bot.cli.console import printable, progress_bar, stderr
from bot.cli.pipeline import ProjectFolder, SendPrivate, options_for
from bot.evaluation import LEAST_CITATIONS, Evaluation, History, summarise
from bot.evaluation.causes import CauseRow
from bot.evaluation.judging import ANSWER_TOKENS, JUDGING_TOKENS, Judgement, judge
from bot.settings import Settings
from bot.state.opening import existing_index
from bot.triage.pipeline import Options
from indexer.cases import DEFAULT_CUTOFF, Query, Scope
from indexer.index import Index
from knowledge.base import UserError
from knowledge.catalogue.fixes import Catalogue

_LINE = 140  # characters of someone's text


def command(
    ctx: typer.Context,
    repository: Annotated[str | None, typer.Argument(help="OWNER/REPO; needed only if several are indexed.")] = None,
    last: Annotated[int, typer.Option(min=1, help="How many of the latest threads to replay.")] = 300,
    cutoff: Annotated[float, typer.Option(min=0, max=1, help="The cutoff to replay with.")] = DEFAULT_CUTOFF,
    precision: Annotated[float, typer.Option(min=0, max=1, help="The precision to find a cutoff for.")] = 0.8,
    samples: Annotated[int, typer.Option(min=0, help="How many replies, and threads of each cause, to show.")] = 3,
    cause: Annotated[str | None, typer.Option(help="Show only replies that name the cause with this id.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    judged: Annotated[
        bool, typer.Option("--judge", help="Replay solved threads, and have the language model grade each reply.")
    ] = False,
    rules_only: Annotated[bool, typer.Option("--rules-only", help="Write no reply with the language model.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not wait for agreement to the language model's cost.")] = False,
    project: ProjectFolder = None,
    send_private: SendPrivate = False,
) -> None:
    """Replay an indexed repository's history and report what the bot would have done. Nothing is posted.

    Example: gpu-triage evaluate example/project --precision 0.9
    """
    settings: Settings = ctx.obj
    if judged and not settings.llm:
        raise UserError("--judge needs a language model; set GPU_TRIAGE_LLM.")
    index = existing_index(settings)
    if index is None:
        raise UserError("Nothing is indexed yet; run `gpu-triage index OWNER/REPO` first.")
    name = _only_repository(index) if repository is None else repository
    causes = sorted({fix.cause for fix in Catalogue.builtin().fixes})
    if cause not in (None, *causes):
        raise UserError(f"{cause} is not a cause; those are {', '.join(causes)}.")
    scope = Scope(repositories=frozenset([name]), private_of=name)
    if not index.store.has_any(Query(scope=scope)):
        raise UserError(f"No thread of {name} is indexed; run `gpu-triage index {name}` first.")
    history = History(index, name, last=last, solved_only=judged)
    if not history.recent:
        lack = "a confirmed fix to judge by" if judged else "a number, so their order is unknown"
        raise UserError(f"No indexed thread of {name} has {lack}.")
    if judged and history.is_private and not send_private:
        raise UserError(f"{name} is private; add --send-private to let the language model see its threads.")
    options = options_for(name, settings, Options(cutoff=cutoff), project, send_private=send_private)
    options = replace(options, scope=scope, model=None if rules_only else options.model)
    if tokens := len(history.recent) * (ANSWER_TOKENS * bool(options.model) + JUDGING_TOKENS * judged):
        stderr.print(f"{len(history.recent)} threads may take about {tokens:,} tokens of {settings.llm}.")
        if sys.stdin.isatty() and not yes:
            typer.confirm("Go on?", abort=True, err=True)
    with progress_bar(ticking=False) as bar:  # a process with threads cannot be forked
        task = bar.add_task("Replaying", total=len(history.numbers))
        advance = partial(bar.update, task, advance=1, refresh=True)
        replayed = history.replay(options, advance, at_once=settings.llm_concurrency)
    result = summarise(name, replayed, cutoff=cutoff, precision=precision, samples=samples, cause=cause)
    if judged:
        result = result.model_copy(update={"judgement": judge([one for one in replayed if one.recent], settings)})
    print(result.model_dump_json(ensure_ascii=True) if as_json else printable("\n".join(_lines(result))))


def _only_repository(index: Index) -> str:
    names = [facet.value for facet in index.store.facets(Scope(all_private=True)).repositories]
    if len(names) > 1:
        raise UserError(f"Several repositories are indexed; name one of {', '.join(names)}.")
    return names[0] if names else ""


def _lines(result: Evaluation) -> Iterator[str]:
    yield f"{result.repository}: the last {result.threads} threads, each against those before it."
    share = result.spoke / result.threads
    yield f"Would have replied to {result.spoke} ({share:.0%}) at cutoff {result.cutoff.cutoff}."
    yield from (f"  posted on {count}: {reason}" for reason, count in result.posts.items())
    yield from (f"  held on {count}: {reason}" for reason, count in result.holds.items())
    yield from (f"  silent on {count}: {reason}" for reason, count in result.silences.items())
    yield from _judgement(result.judgement) if result.judgement else ()
    yield from _by_cause(result.causes)
    yield f"\nKnown duplicates: {result.duplicates}."
    yield from (f"  original in the top {depth}: {share:.0%}" for depth, share in result.recall.items())
    yield "\ncutoff  replied to  citing a case  duplicates cited  original among the cited"
    for row in (row for row in result.cutoffs if row.citing or row.duplicates_cited):
        precision = "-" if row.precision is None else f"{row.precision:.0%}"
        yield f"{row.cutoff:6.2f}  {row.replying:10.0%}  {row.citing:13.0%}  {row.duplicates_cited:16}  {precision:>24}"
    wanted = f"a precision of {result.wanted_precision:.0%}"
    if result.recommended_cutoff is None:
        yield f"\nNo cutoff shows {wanted} on at least {LEAST_CITATIONS} cited duplicates; judge by the samples."
    else:
        yield f"\nFor {wanted}, the lowest cutoff is {result.recommended_cutoff}."
    for sample in result.samples:
        yield f"\n--- {sample.title} ({sample.url})\n\n{sample.reply}"
    yield f"\n--- To paste into .github/gpu-triage.toml\n\n{result.settings}"


def _judgement(judgement: Judgement) -> Iterator[str]:
    yield f"\nAgainst what solved these {judgement.solved_threads} threads, as the language model grades it:"
    for name, grades in (("posted", judgement.posted), ("held", judgement.held)):
        yield f"  {name}: {', '.join(f'{count} {grade}' for grade, count in sorted(grades.items())) or 'none'}"
    for one in (one for one in judgement.replies if one.grade in ("bad", "unjudged")):
        yield f"  {one.grade}: {_short(one.title)} ({one.url}): {_short(one.reason)}"


def _by_cause(rows: Sequence[CauseRow]) -> Iterator[str]:
    for row in rows:
        silent = f"; likely but not worth a reply in {row.unspoken}" if row.unspoken else ""
        yield f"\n{row.id}: named in {row.replies} ({row.likely} likely, {row.replies - row.likely} possible){silent}"
        for sample in row.samples:
            yield f"  {_short(sample.title)} ({sample.url}), {sample.confidence}"
            details = {"because of": sample.evidence, "solved by": sample.solution}
            yield from (f"    {name}: {_short(text)}" for name, text in details.items() if text)


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LINE else f"{line[: _LINE - 1]}…"
