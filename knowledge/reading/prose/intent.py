"""Whether a report tells of a failure, or asks for something new."""

import re

from knowledge.reading.sections import Section, divide
from knowledge.report import Report

_KINDS = (
    r"feature(?:[ _-]?requests?)?|feat|docs?|documentation|rfc|new[ _-]model|proposal|enhancement|roadmap|idea|fr"
    r"|suggestion|tracking(?: issue)?|guide|tutorial|tips?|psa|faq"
)
_TITLE = re.compile(
    rf"^\W{{0,9}}(?:\[[^\]]{{0,40}}\]\s?){{0,2}}[\[(【](?:{_KINDS})\b"
    rf"|^\W{{0,9}}(?:{_KINDS})(?:\([^)]{{0,40}}\))?\s?(?:[:\]：]|- )"
    r"|^\[(?:feature|doc)(?!ker)|\bfeature[ -]request\b|\btypos? in\b|\b(?:debugging|troubleshooting) guide for"
    r"|\b(?:broken|dead|wrong|incorrect|outdated) (?:\w+ )?link\b"
    r"|^(?:please |could you |can you )?(?:add|document|implement|expose|allow|provide|improve|clarify) "
    r"(?:an?|the|support|option|docs|documentation|how|what|which|more|better)\b",
    re.IGNORECASE,
)
_FORM = re.compile(
    r"^\W{0,9}(?:is your feature request related to a problem|describe the (?:solution|feature) you"
    r"|the feature, motivation and pitch|the doc issue|feature request\W{0,9}$|feature description\W{0,9}$"
    r"|url\(s\) with the issue)",
    re.IGNORECASE | re.MULTILINE,
)
_BUG_TITLE = re.compile(r"\bbug\b|error|crash|fail", re.IGNORECASE)
_WISH = re.compile(
    r"\bwould you consider\b|\bit would be (?:nice|great|useful) (?:to|if) (?!get|know|hear|you|some|any)",
    re.IGNORECASE,
)
_OTHER_TITLE = re.compile(
    r"^\W{0,9}(?:discussion|how[ -]?to|announce\w*|release|news|refactor\w*|research|todo|wip|meta|chore|ci|tracker"
    r"|plan|rfe|request)\W{0,2}(?:[:\]：】)]|- )|^(?:\W{0,9}\[[^\]]{0,40}\]\W{0,3}){0,2}(?:how|what|which|where|when"
    r"|is|are|can|could|does|do|will|would|any|should|please|support|add|implement|enable|allow|make|use|update"
    r"|upgrade|remove|announcing|introducing|release[ds]?|thanks?|welcome|questions?)\b|\b(?:roadmap|meetup"
    r"|newsletter|release (?:plan|notes|tracker|schedule)|(?:is|now) (?:out|released|available)\W*$)|[?？]\s*$"
    r"|\bsupport\W*$|如何|怎么|怎样|请问|是否|能否",
    re.IGNORECASE,
)
_TROUBLE = re.compile(
    r"(?:error|exception)s?\b(?! handling)|\b(?:bugs?|fail\w*|crash\w*|abort\w*|panic\w*|segfault\w*|faults?"
    r"|core dump\w*|killed|die[sd]|hangs?|hanging|hung|stuck|stall\w*|freez\w+|froze\w*|deadlock\w*|time[ds]? ?out"
    r"|oom|out.of.memory|leak\w*|broken?|breaks|regress\w+|slow\w*|degrad\w+|wrong\w*|incorrect\w*|garb\w+|gibberish"
    r"|nonsens\w+|nans?|corrupt\w*|mismatch\w*|inconsisten\w+|unexpected\w*|abnormal\w*|weird|strange|invalid|illegal"
    r"|undefined|unable|why|missing|not enough|insufficient|no (?:output|response|effect|speed.?up|gpus?|such)"
    r"|(?:much|far|\dx) (?:worse|lower|higher)|^\W?perf\w*|(?:too|very) (?:low|high|long)|(?:i|we|it) (?:can ?not"
    r"|can't|couldn't|could not)|only (?:uses?|sees?|runs on)|(?:empty|black|blank) (?:output|response|image|screen"
    r"|string)s?)\b|(?:\bnot|n't|\bnever|\bno longer|\bcannot) (?:be |being |seem to )?(?:work|run|start|load|build"
    r"|compil|install|import|found|find|detect|recogni[sz]|respond|finish|stop|converg|match|us(?:ed|ing) (?:the "
    r"|my )?gpu|utili[sz])|报错|错误|失败|无法|不能|崩溃|卡住|卡死|异常|乱码|很慢|变慢|不足|エラー|失敗|動かな|오류"
    r"|ошибк",
    re.IGNORECASE,
)
_OPENING_CHARS = 20_000  # a form's dump of the environment can come before the reporter's first sentence


def reports_failure(report: Report) -> bool:
    """Whether something crashed, hung, went wrong or got slow, on any platform. In doubt it did.

    A request or a docs matter needs a crash of its own. A question or an announcement needs words of trouble.
    """
    title = report.title[:300]
    if is_request(report):
        is_titled = bool(_TITLE.search(title))
        return bool(report.errors and report.crash) or (not is_titled and bool(report.crash or _TROUBLE.search(title)))
    if report.errors or report.crash or not _OTHER_TITLE.search(title) or _TROUBLE.search(title):
        return True
    lines = divide(report.text.removeprefix(report.title)[:_OPENING_CHARS])
    return any(_TROUBLE.search(line) for section, line in lines if section in (Section.PROSE, Section.LOG))


def is_request(report: Report) -> bool:
    """A feature or docs request or a guide, by its title, by the form it was filed with, or as a wish with no error."""
    if _TITLE.search(report.title[:300]):
        return True
    opening = report.text[:4000]
    wishes = not report.errors and _WISH.search(opening)
    return not _BUG_TITLE.search(report.title) and bool(wishes or _FORM.search(opening))
