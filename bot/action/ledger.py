"""What a language model has answered and cost, handed from run to run as artifacts, since events cannot save a cache.

A run that asked it leaves two. One has all the thread's answers, whose runs never overlap, so the newest is enough.
The other has the day's spending as that run knew it, so only those of runs that overlapped need reading as well.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter
from sqlalchemy import Engine

from bot.github import GitHub, GitHubError
from bot.github.actions import Artifact, Run, Workflow, unpack
from bot.state.answers import Answers, Kept
from bot.state.budget import CUT_OFF, WINDOW, Expense, expenses, payer, replace_expenses
from bot.triage.llm.consultant import ANSWER_TOKENS
from indexer.threads import ThreadRef
from knowledge.base import Frozen

# Runs for these always carry out the default branch's workflow, which a pull request's does not.
_THREAD_EVENTS = ("issues", "issue_comment", "discussion", "discussion_comment")
_MOST_REQUESTS = 100  # seven are usual
_MAX_BYTES = 5_000_000
_ANSWERS = TypeAdapter(list[Kept])


class ThisRun(Frozen):
    """From the variables of Actions. Any may be missing."""

    folder: Path | None  # what the workflow uploads
    id: int | None
    workflow: str | None  # OWNER/REPO/.github/workflows/FILE@REF


class _Spending(Frozen):
    own: list[Expense] = []
    earlier: dict[int, list[Expense]] = {}  # by the artifact of the run that spent it


@dataclass
class RunLedger:
    ref: ThreadRef
    folder: Path | None
    problem: str | None = None  # a sentence on why it is unknown
    answers: list[Kept] = field(default_factory=list)
    earlier: dict[int, list[Expense]] = field(default_factory=dict)
    reserved: list[Expense] = field(default_factory=list)  # for runs that may have asked, and left no record
    own: list[Expense] = field(default_factory=list)

    @classmethod
    async def read(cls, github: GitHub, ref: ThreadRef, run: ThisRun) -> "RunLedger":
        if not (run.folder and run.id and run.workflow):
            return cls(ref, None, "This workflow keeps no record of its cost; copy the present gpu-triage.yml.")
        ledger = cls(ref, run.folder)
        try:
            repository = (await github.repository(ref.repository)).limited(_MOST_REQUESTS)
            await ledger._read(Workflow(repository, run.workflow.partition("@")[0].rpartition("/")[2]), run.id)
        except (GitHubError, ValueError) as error:
            why = str(error) if isinstance(error, GitHubError) else "One of this workflow's artifacts is damaged."
            advice = " The job needs the permission to read Actions." * (getattr(error, "status", None) == 403)
            return cls(ref, None, f"The record of its cost cannot be read. {why}{advice}")
        return ledger

    async def _read(self, workflow: Workflow, run_id: int) -> None:
        now = datetime.now(UTC)
        runs = {run.id: run for run in await workflow.latest_runs()}  # first, so that none ends unseen

        async def fetch(artifact: Artifact, file: str) -> bytes | None:
            run = runs.get(artifact.workflow_run.id) or await workflow.run(artifact.workflow_run.id)
            if not (run and workflow.made(run) and run.event in _THREAD_EVENTS):
                return None
            packed = await workflow.download(artifact.id, _MAX_BYTES)
            return packed and unpack(packed, file, _MAX_BYTES)

        records = await workflow.artifacts("gpu-triage-spending", since=now - WINDOW)
        for artifact in records:
            if artifact.id not in self.earlier and (text := await fetch(artifact, "spending.json")):
                spending = _Spending.model_validate_json(text)
                self.earlier |= {**spending.earlier, artifact.id: spending.own}
        for artifact in await workflow.artifacts(f"gpu-triage-answers-{self.ref.number}"):
            if text := await fetch(artifact, "answers.json"):
                self.answers = _ANSWERS.validate_json(text)
                break
        recorded = {artifact.workflow_run.id for artifact in records}
        ahead = (run for run in runs.values() if run.id < run_id and run.id not in recorded)
        self.reserved = [expense for run in ahead if (expense := _presumed(run, now))]

    @contextmanager
    def lent_to(self, engine: Engine) -> Iterator[None]:
        """Puts it into the run's own copy of the database, and afterwards writes what the workflow is to upload."""
        if self.folder is None:
            yield
            return
        known = [*(expense for spent in self.earlier.values() for expense in spent), *self.reserved, *self.own]
        replace_expenses(engine, known)
        answers, thread = Answers(engine), (self.ref.repository, self.ref.number)
        for kept in self.answers:
            answers.keep(*thread, kept.basis, kept.cites, kept.answer)
        try:
            yield
        finally:
            if new := expenses(engine)[len(known) :]:
                self.own += new
                self.answers = answers.of(*thread)
                self._write(self.folder)

    def _write(self, folder: Path) -> None:
        since = datetime.now(UTC) - WINDOW
        earlier = {key: spent for key, spent in self.earlier.items() if any(expense.at > since for expense in spent)}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "spending.json").write_text(_Spending(own=self.own, earlier=earlier).model_dump_json(), "utf-8")
        (folder / "answers.json").write_bytes(_ANSWERS.dump_json(self.answers))


def _presumed(run: Run, now: datetime) -> Expense | None:
    """A run may be asking now, or have failed in uploading its record, as every run does once storage is full."""
    if run.event not in _THREAD_EVENTS:
        return None
    who = payer(run.actor.login if run.actor else None)
    if run.status in ("queued", "in_progress"):
        return Expense(now, who, ANSWER_TOKENS)
    return Expense(run.updated_at or now, who, CUT_OFF) if run.conclusion == "failure" else None
