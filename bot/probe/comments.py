"""What the thread is told about a probe."""

from collections.abc import Iterator

from bot.probe.artifact import Trial
from bot.probe.machines import Condition, Machine, compare
from bot.probe.plan import Plan
from bot.probe.verdict import Verdict, describe
from bot.triage.reply.safety import fenced, fit, link, plain
from knowledge.redaction import redact

_MOST_FINDINGS = 8  # lines a check: a machine can have dozens of libraries


def render_started(plan: Plan) -> str:
    runner = Machine.of_runner(plan.runner)
    hardware = f"{runner.gpus} × {plain(runner.gpu)}" if runner.gpu else "no GPU"
    missed = [c.aspect for c in compare(plan.reporter, runner) if c.reporter and c.runner and not c.matched]
    differs = f" It differs from the reporter's machine in {', '.join(missed)}." if missed and runner.gpu else ""
    environments = " and then ".join(map(describe, plan.environments))
    return f"Testing {environments} on the closest runner, which has {hardware}.{differs} The verdict will follow here."


def render_refusal(reason: str) -> str:
    return f"**No probe was started.** {reason}"


def render_verdict(plan: Plan, verdict: Verdict, run_url: str | None = None) -> str:
    parts = [f"**Probe verdict: {verdict.outcome}.** {verdict.reason}", f"Tested: whether {plan.claim}."]
    if verdict.conditions:
        header = "| | Reporter | Runner | Matched |\n|---|---|---|---|\n"
        parts.append(header + "\n".join(map(_row, verdict.conditions)))
    if verdict.trials:
        results = "\n\n".join(
            f"{describe(t.pins)}:\n\n{fenced(redact(chr(10).join(_lines(t))))}" for t in verdict.trials
        )
        parts.append(f"<details><summary>What the runner found</summary>\n\n{results}\n\n</details>")
    if run_url:
        parts.append(link("The run's log", run_url))
    return fit("\n\n".join(parts))


def _row(condition: Condition) -> str:
    theirs, ours = plain((condition.reporter or "not stated")[:100]), plain((condition.runner or "none")[:100])
    matched = "yes" if condition.matched else "no" if condition.reporter else "unknown"
    return f"| {condition.aspect[0].upper()}{condition.aspect[1:]} | {theirs} | {ours} | {matched} |"


def _lines(trial: Trial) -> Iterator[str]:
    for check in filter(None, (trial.install, *trial.checks)):
        yield f"{check.label}: {check.status}"
        yield from (f"    {line}" for line in check.findings()[:_MOST_FINDINGS])
