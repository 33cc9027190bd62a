"""`gpu-triage evaluate`"""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from bot.cli.console import printable, progress_bar
from bot.evaluation import LEAST_CITATIONS, Evaluation, History, summarise
from bot.evaluation.causes import CauseRow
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
) -> None:
    """Replay an indexed repository's history and report what the bot would have done. Nothing is posted.

    Example: gpu-triage evaluate example/project --precision 0.9
    """
    index = existing_index(ctx.obj)
    if index is None:
        raise UserError("Nothing is indexed yet; run `gpu-triage index OWNER/REPO` first.")
    name = _only_repository(index) if repository is None else repository
    causes = sorted({fix.cause for fix in Catalogue.builtin().fixes})
    if cause not in (None, *causes):
        raise UserError(f"{cause} is not a cause; those are {', '.join(causes)}.")
    scope = Scope(repositories=frozenset([name]), private_of=name)
    if not index.store.has_any(Query(scope=scope)):
        raise UserError(f"No thread of {name} is indexed; run `gpu-triage index {name}` first.")
    with progress_bar() as bar:
        task = bar.add_task("Replaying", total=None)
        history = History(index, name, last=last)
        if not history.numbers:
            raise UserError(f"No indexed thread of {name} has a number, so their order is unknown.")
        bar.update(task, total=len(history.numbers))
        replayed = history.replay(Options(cutoff=cutoff, scope=scope), lambda: bar.advance(task))
    result = summarise(name, replayed, cutoff=cutoff, precision=precision, samples=samples, cause=cause)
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
