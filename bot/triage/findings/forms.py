"""A report tells of an error and leaves a maintainer nothing to go on: no error text, code or analysis."""

import re
from collections.abc import Iterator
from itertools import islice

from packaging.utils import canonicalize_name

from bot.triage.finding import Finding
from bot.triage.reply.safety import link, plain
from indexer.features.messages import WRONG_NAME
from indexer.project import Field, Form, Project, Snapshot
from indexer.threads import Thread
from knowledge.diagnosis.results import Question
from knowledge.reading.prose.intent import is_request, reports_failure
from knowledge.reading.sections import Section, divide
from knowledge.report import Report

_LONGEST_REPORT = 70_000  # characters; a longer one has logs attached
_MOST_IMAGES = 10
_A_SENTENCE = 130  # bytes, so that Chinese counts for more; whoever writes more than that explains something
_LEAD_CHARS = 120  # of what stands before an image or a link, and says what it shows

_IMAGE = re.compile(r"!\[[^\]\n]{0,200}\]\([^)\n]*\)|<img\b[^<>]*>", re.I)
_LINK = re.compile(r"https?://\S+")
_INTRODUCES = re.compile(
    r"^\W*$|[:：]\W*$|\b(?:below|follows|screenshot|fail\w*|logs?|this|see)\b[^.]*\W*$|如下|如图", re.I
)
# GitHub's own attachments are read, and a maintainer opens them with a click.
_ELSEWHERE = re.compile(
    r"https?://(?:[\w-]+\.)*(?:pastebin|hastebin|paste|dpaste|termbin|justpaste|imgur|ibb|dropbox|gist\.github"
    r"|(?:drive|docs)\.google|1drv|pan\.baidu)\.\w+/",
    re.I,
)
_CHECKLIST = re.compile(r"^[ \t]*[-*] \[[ xX]\].*$|^#{1,6} .*$|^_No response_$", re.M)
_TELLS_OF_ERROR = re.compile(
    r"\b(?:an?|this|the|following|these|some|same|with|gets?|got|getting|throws?|raises?|reports?|build|compil\w+"
    r"|start\w*|install\w*|import|runtime) (?:(?!calcul|comput|numer|precis|accura|round|relat|absol|spell|logic)\w+ )?"
    r"(?:error|exception)s?\b(?! (?:rate|handling|bar|stream))|^\W{0,5}(?:bug\W{0,5})?error\b|\berror\W{0,5}$"
    r"|\berror (?:message|log|output|occurs|is)|(?<!ing )\berror (?:when|while)|\berrors? out\b"
    r"|\btraceback\b|\bstack ?trace\b|\bcrash(?:e?s|ed|ing)?\b|报错",
    re.I | re.M,
)
_NO_MESSAGE = re.compile(
    r"\b(?:no|without|not? (?:\w+ ){1,2}any) (?:\w+ )?(?:error|exception|message|log|output|traceback)|silently"
    r"|\b(?:hang\w*|stuck|freez\w+|garb\w+|gibberish|slow|leak\w*|oom|out of memory|reboot\w*|blue screen)\b"
    r"|\A[^\n]{0,20}\bhow (?:to|do|can)\b",
    re.I,
)
_PRINTED = re.compile(
    r"\w(?:Error|Exception)\b|\b(?:error|fatal|failed|failure|warning)\b *[:\]\d]|\bERROR\b|assert|[sS]egmentation"
    r"|segfault|core dump|[iI]llegal instr|undefined (?:ref|sym)|not found|[nN]o such file|\b[kK]illed\b|\b[45]0\d\b"
    r"|SIG[A-Z]{3}|signal \d|[\"`][^\"`\n]{0,200}(?i:error|fail|cannot|can't|unable|invalid|not )[^\"`\n]{0,200}[\"`]"
    r"|(?i:error:|error\W{0,9}(?:```|>))"
)
_FOR_FAILURES = re.compile(r"bug|error|crash|fail|problem|install|^issue_template\.md", re.I)
_ASKS_FOR_LOG = re.compile(r"trace ?back|stack ?trace|backtrace|\berror (?:message|log|output)|\blogs?\b", re.I)
_ASKS_FOR_VERSION = re.compile(r"\bversions?\b|\benvironment\b|\bsystem info", re.I)
_ASKS_FOR_STEPS = re.compile(r"reproduc", re.I)
_UNANSWERED = re.compile(r"[\W_]*(?:no response|n/?a|none|no|todo|tbd)?[\W_]*", re.I)
_SOME_VERSION = re.compile(
    r"\b(?:latest|newest|master|nightly|commit|from source|git clone|branch)\b|/blob/|\bversion\W+v?\d|:v?\d+\.\d"
    r"|最新|版本",
    re.I,
)
_DOTTED = re.compile(r"(?<![\d.])\d+\.\d+(?:\.\d+)?(?:\.?(?:post|rc)\d+)?")
_COMMAND = re.compile(r"`((?:python3? -m [\w.]+|[\w./-]+ (?:--version|env|version)|pip (?:show [\w-]+|list|freeze)))`")


def find(thread: Thread, report: Report, project: Project | None) -> Finding | None:
    if is_from_maintainer(thread) or is_request(report) or not reports_failure(report):
        return None
    if len(report.text) > _LONGEST_REPORT or report.crash or report.errors:
        return None
    head = project.head if project else None
    form = _form_of(thread, head) if head else None
    written = _written(report, form)
    if _gives_a_lead(report, written):
        return None
    unseen = _unseen_error(report, written)
    questions = (
        [Question(fact="traceback", text="The error as text, with the lines that lead up to it.")] if unseen else []
    )
    shows_none = not (_IMAGE.search(written) or _ELSEWHERE.search(written))
    if project and form and _is_for_failures(form) and shows_none:
        questions += _lacking(thread, report, written, form, project)
    if not questions:
        return None
    if unseen:
        return Finding(
            kind="form",
            headline="Please add the error as text.",
            explanation=f"It is only {unseen}, where it cannot be searched for or matched with earlier reports.",
            questions=tuple(questions),
        )
    assert head and form
    address = head.link(form.path)
    wanted = {"traceback": "the error message", "version": "your version", "reproducer": "a way to reproduce this"}
    return Finding(
        kind="form",
        headline=f"Please add {' and '.join(wanted[question.fact] for question in questions[:2])}.",
        explanation=f"The project's {link('issue form', address or '')} asks for {'them' if questions[1:] else 'it'}.",
        questions=tuple(questions[:2]),
        sources=(address,) if address else (),
    )


def is_from_maintainer(thread: Thread) -> bool:
    """Maintainers know their own forms and docs."""
    return thread.author_association in ("OWNER", "MEMBER", "COLLABORATOR")


def _form_of(thread: Thread, head: Snapshot) -> Form | None:
    """The one that it was filed with, or else the one for bugs."""

    def fit(form: Form) -> tuple[int, bool]:
        used = sum(_answer(thread, field) is not None for field in form.fields)
        titled = bool(form.title) and thread.title.lower().startswith(form.title.lower())
        return used + titled, _is_for_failures(form)

    best = max(head.forms, key=fit, default=None)
    return best if best and any(fit(best)) else None


def _is_for_failures(form: Form) -> bool:
    about = " ".join([form.path.rpartition("/")[2], form.name, *form.labels])
    return bool(_FOR_FAILURES.search(about))


def _answer(thread: Thread, field: Field) -> str | None:
    """What stands under a field's heading. None if the report has no such heading."""
    heading = rf"^(?:#{{1,6}} +|\*\*){re.escape(field.label)}[*: \r]*$"
    found = re.search(rf"{heading}(.*?)(?=^#{{1,3}} |^\*\*[^*\n]+\*\*:?\r?$|\Z)", thread.body, re.M | re.S)
    return _without(found[1], [field.prefilled]).strip() if found else None


def _without(text: str, templates: list[str]) -> str:
    given = {line.strip() for template in templates for line in template.split("\n")} - {"", "```"}
    return "\n".join(line for line in text.split("\n") if line.strip() not in given)


def _written(report: Report, form: Form | None) -> str:
    """The report without the form's own words."""
    given = [text for field in (form.fields if form else ()) for text in (field.prefilled, f"**{field.label}**")]
    body = _without(report.text.removeprefix(report.title), given)
    lines = [line for section, line in divide(body) if section is not Section.DUMP or _IMAGE.search(line)]
    return _CHECKLIST.sub("", "\n".join(lines))


def _gives_a_lead(report: Report, written: str) -> bool:
    """It has an error's text, code, a link to something or an account of its own, or its failure prints nothing."""
    bare = re.sub(r"```\w*\s*```", " ", _IMAGE.sub(" ", written))
    if report.detail("traceback") or "`" in bare or any(not _ELSEWHERE.match(url) for url in _LINK.findall(bare)):
        return True
    own = " ".join(_LINK.sub(" ", bare).split())
    if len(own.encode()) > _A_SENTENCE or re.search(r"\w\(.*\)|(?<!\S)--\w", own):
        return True
    if re.search("[?？]", own) and not _TELLS_OF_ERROR.search(report.title):  # a question, which can be answered
        return True
    text = re.sub(r"(?i)(?:error\W{0,9})?(?:\0|https?://\S+)", "", _IMAGE.sub("\0", f"{report.title}\n{written}"))
    return any(pattern.search(text) for pattern in (_PRINTED, WRONG_NAME, _NO_MESSAGE))


def _unseen_error(report: Report, written: str) -> str | None:
    """Where the error is, if the report tells of one and has no text of it."""
    titled = _TELLS_OF_ERROR.search(report.title)
    for where, pattern in (("in an image", _IMAGE), ("behind a link", _ELSEWHERE)):
        for match in islice(pattern.finditer(written), _MOST_IMAGES):
            lead = written[: match.start()].rstrip()[-_LEAD_CHARS:]
            introduced = _INTRODUCES.search(lead) if pattern is _IMAGE else re.search(r"(?i)\blogs?\b|output", lead)
            if (titled and introduced) or _TELLS_OF_ERROR.search(lead):
                return where
    return None


def _lacking(thread: Thread, report: Report, written: str, form: Form, project: Project) -> Iterator[Question]:
    """What the form asks for, if the report tells of an error. The error itself matters most."""
    if not _TELLS_OF_ERROR.search(f"{report.title}\n{written}"):
        return
    if any(_ASKS_FOR_LOG.search(f"{field.label}\n{field.description}") for field in form.fields):
        yield Question(fact="traceback", text="The full traceback or log as text, from the command to the last line.")

    def skipped(asks: re.Pattern[str]) -> Field | None:
        """A field that asks for it and was left empty, while no other was answered."""
        answers = {field: _answer(thread, field) for field in form.fields if asks.search(field.label)}
        if all(_UNANSWERED.fullmatch(_plain(answer or "")) for answer in answers.values()):
            return next(iter(answers), None)
        return None

    if (field := skipped(_ASKS_FOR_VERSION)) and not _hints_at_version(report, project):
        yield Question(
            fact="version", text=f"Which version of {plain(project.name)} you run.", command=_command(field, project)
        )
    if skipped(_ASKS_FOR_STEPS):
        yield Question(fact="reproducer", text="The command or the few lines of code that cause it.")


def _hints_at_version(report: Report, project: Project) -> bool:
    """Whatever a maintainer could tell the version from, though we may not."""
    running, text = project.running(report), _CHECKLIST.sub("", report.text)
    numbers = set(_DOTTED.findall(text)) & {release.version for release in project.releases}
    return bool((running and running.version) or numbers or _SOME_VERSION.search(text))


def _plain(answer: str) -> str:
    return re.sub(r"<!--.*?-->|```\w*", "", answer, flags=re.S)


def _command(field: Field, project: Project) -> str | None:
    if given := _COMMAND.search(field.description):
        return given[1]
    return f"pip show {project.name}" if canonicalize_name(project.name) in project.distributions else None
