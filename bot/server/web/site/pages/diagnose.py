"""Paste a report, and see the bot's reply beside the lines that it read."""

from collections.abc import Mapping, Sequence
from typing import get_args

from aiohttp import web

from bot.server.web.site import installs, public
from bot.server.web.site.context import SITE, in_worker
from bot.server.web.site.forms import read_form
from bot.server.web.site.marking import mark
from bot.server.web.site.rendering import render
from bot.server.web.site.wording import display_name
from indexer.search.fixes import is_short
from knowledge.probe import Check
from knowledge.reading import probe_output, read_report
from knowledge.redaction import redact
from knowledge.report import EnvironmentKey
from knowledge.text import normalise

routes = web.RouteTableDef()

EXAMPLE = {
    "title": "Training stops at the first step on my new card",
    "body": """\
The same script ran on my old card. Now it stops at once:

```
Traceback (most recent call last):
  File "train.py", line 41, in <module>
    loss = model(batch.cuda()).mean()
RuntimeError: CUDA error: no kernel image is available for execution on the device
```

- OS: Ubuntu 24.04
- GPU: NVIDIA GeForce RTX 5080
- Driver: 570.133.07
- PyTorch: 2.5.1+cu124
- Python: 3.11.9
""",
}


@routes.get("/diagnose")
@in_worker
def form(request: web.Request) -> web.Response:
    if "example" in request.query:
        return _diagnosis(request, EXAMPLE, by_rules=True)  # following a link spends no tokens
    return render(request, "diagnose.html", title="", body="", answers=(), blank=False)


@routes.post("/diagnose")
async def submit(request: web.Request) -> web.Response:
    fields = await read_form(request)
    return await request.app[SITE].diagnosers.run(lambda: _diagnosis(request, fields))


def _diagnosis(request: web.Request, fields: Mapping[str, str], *, by_rules: bool = False) -> web.Response:
    title, body = fields.get("title", ""), fields.get("body", "")
    if "q" in fields:  # from the search page
        title, body = public.as_report(fields["q"].strip())
    answers = _answers(fields)
    if not (title + body).strip():
        return render(request, "diagnose.html", title="", body="", answers=answers, blank=True)
    site = request.app[SITE]
    result = public.consult(site, title, body, answers, by_rules=by_rules)
    answer = result.answer
    checks = _probe_checks([body, *answers])
    passed = {check.status for check in checks} - {"skipped"} == {"passed"}
    settled, words = answer.points or passed, f"{title} {body}".strip()
    typed = is_short(words) and not answers  # a few words are read as the search reads them
    closest = [] if settled else public.closest_fixes(site, read_report(words, "") if typed else result.report)
    wish = installs.wished(words, closest) if typed and not settled else None
    unrelated = not (settled or checks or wish) and public.shows_no_gpu_failure(result.diagnosis)
    if not_gpu := unrelated and (not closest or public.quotes_other_error(result.report, closest)):
        closest = []
    return render(
        request,
        "diagnosis.html",
        title=title,
        body=body,
        answers=answers,
        reply=result.reply if answer.points or answer.next_steps or answer.cases else None,
        questions=() if not_gpu else answer.questions,
        not_gpu=not_gpu,
        crash=result.report.crash,
        wish=wish,
        install=wish and installs.answer(wish),
        checks=checks,
        passed=passed,
        closest=[match.fix for match in closest],
        fixes=[fix for cause in answer.causes if (fix := result.dossier.catalogue.get(cause.fix))],
        passages=mark(result.report, answer, probed=bool(checks)),
    )


def _answers(fields: Mapping[str, str]) -> list[str]:
    """What was answered before, and then now. Each is read as a reporter's later comment is."""
    earlier = [text for name, text in fields.items() if name.startswith("earlier-")]
    new = [_labelled(name.removeprefix("answer-"), text) for name, text in fields.items() if name.startswith("answer-")]
    return [text.strip() for text in earlier + new if text.strip()]


def _labelled(fact: str, answer: str) -> str:
    """A bare `550.54` says nothing away from its box."""
    is_bare = fact in get_args(EnvironmentKey) and len(answer.split()) == 1
    return f"{display_name(fact)}: {answer.strip()}" if is_bare else answer


def _probe_checks(texts: Sequence[str]) -> list[Check]:
    """Those of the last text that holds the probe's output."""
    return next(filter(None, (probe_output.checks(redact(normalise(text))) for text in reversed(texts))), [])
