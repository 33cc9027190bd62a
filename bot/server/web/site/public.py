"""Every read that an anonymous visitor causes. Each uses the public scope, which leaves private repositories out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.packages import open_index
from bot.server.web.site.api.models import MAX_OFFSET, SearchRequest
from bot.server.web.site.context import Site
from bot.server.web.site.refusal import Refusal
from bot.state.fix_files import FixFiles
from bot.triage import meanings
from bot.triage.decide import Circumstances
from bot.triage.meanings import Meaning
from bot.triage.pipeline import Options, Triage, triage
from bot.triage.projects import open_projects, public_project
from indexer.cases import Case, Match, Query, Scope
from indexer.project import Project
from indexer.search.fixes import FixMatch, is_short
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue, Fix, Sign
from knowledge.diagnosis import diagnose as diagnose_report
from knowledge.diagnosis.results import Diagnosis
from knowledge.platforms import error_codes
from knowledge.reading import read_report
from knowledge.report import Crash, Report

PUBLIC = Scope()
CLOSE_FIX = 0.2  # a fix's score; below it, the words resemble the fix only as any words about a GPU do
_MESSAGE = re.compile(
    r"[a-z](?:Error|Exception)\b|(?i:no module named|no such file|has no attribute|cannot import name)"
)
THREAD = re.compile(r"([\w.-]+/[\w.-]+)?#([0-9]{1,9})")


@dataclass(frozen=True)
class Found:
    matches: list[Match]
    more: bool
    codes: tuple[Meaning, ...] = ()  # the errors that the query names, or the first that it quotes
    errors: tuple[str, ...] = ()  # the codes in it
    fixes: Sequence[FixMatch] = ()  # no filter applies to these
    crash: Crash | None = None
    not_gpu: bool = False  # the query's error has nothing to do with a GPU


def scope(repository: str = "") -> Scope:
    return Scope(repositories=frozenset({repository})) if repository else PUBLIC


def search(site: Site, asked: SearchRequest, *, one_list: bool = False) -> Found:
    """With `one_list`, the known fixes take the first places that `offset` and `limit` count."""
    text = asked.q.strip()
    if is_short(text) and (thread := THREAD.fullmatch(text)):
        where = scope(thread[1] or asked.repository)
        cases = site.index.store.cases(where, number=int(thread[2]), limit=asked.limit + 1, offset=asked.offset)
        matches = [Match(case=case, score=1, reasons=("Has this number",)) for case in cases]
        return Found(matches[: asked.limit], more=len(matches) > asked.limit)
    named = meanings.lookup(text)
    # Few reports print an error's number, so a number is also searched as the errors that it can mean.
    numbered = [error.code for error in named] if meanings.numbered(text) else []
    title, body = (text, "\n".join(numbered)) if numbered else as_report(text)
    report = read_report(title, body)
    # HIP has a twin of many of CUDA's errors. Naming both would make the query AMD's.
    fixes = closest_fixes(site, read_report(numbered[0], "") if numbered else report) if text else []
    if not_gpu := quotes_other_error(report, fixes) and shows_no_gpu_failure(diagnose_report(report)):
        fixes = []
    taken = len(fixes) if one_list else 0
    start, end = max(0, asked.offset - taken), asked.offset + asked.limit - taken
    room = max(0, end - start)
    query = Query(
        title=title,
        body=body,
        scope=scope(asked.repository),
        solved_only=asked.solved,
        gpu=asked.gpu or None,
        cuda=asked.cuda or None,
        framework=asked.framework or None,
        related_only=True,
        limit=room + 1,
        offset=start,
    )
    matches = site.index.search(query, report=report)
    errors = tuple(error.code for error in report.errors)
    return Found(
        matches[:room],
        more=(end < 0 or len(matches) > room) and asked.offset + asked.limit <= MAX_OFFSET,
        codes=named or next(map(meanings.lookup, errors), ()),
        errors=errors,
        fixes=fixes,
        crash=report.crash,
        not_gpu=not_gpu,
    )


def as_report(text: str) -> tuple[str, str]:
    """A title and a body, from the one box that takes both words and logs."""
    return (text, "") if is_short(text) else ("", text)


def quotes_other_error(report: Report, fixes: Sequence[FixMatch]) -> bool:
    """Whether it holds an error that is unlike every known one. Mere words are too few to rule a GPU failure out."""
    quotes = report.crash or _MESSAGE.search(report.text)
    return bool(quotes) and not report.errors and all(match.score < CLOSE_FIX for match in fixes)


def shows_no_gpu_failure(diagnosis: Diagnosis) -> bool:
    return diagnosis.silence in ("no-gpu-failure", "request")


def closest_fixes(site: Site, report: Report) -> list[FixMatch]:
    return site.index.known_fixes().search(report)


def diagnose(site: Site, title: str, body: str, repository: str = "") -> Triage:
    return triage(Thread(title=title, body=body), index=site.index, options=_options(site, repository))


def consult(site: Site, title: str, body: str, answers: Sequence[str], *, by_rules: bool = False) -> Triage:
    """A diagnosis that someone asked for. Its reply leaves the questions out, since the page has a box for each."""
    options = replace(_options(site), circumstances=Circumstances(asked=True), questions_apart=True)
    options = replace(options, model=None) if by_rules else options
    return triage(Thread(title=title, body=body), index=site.index, options=options, follow_ups=answers)


def _options(site: Site, repository: str = "") -> Options:
    return Options(
        scope=PUBLIC,
        project=project(site, repository),
        package_index=open_index(site.settings),
        model=site.model,
        public_url=site.settings.public_url,
    )


def project(site: Site, repository: str = "") -> Project | None:
    """The public project of this name. With no name, the only public one that is stored."""
    projects = open_projects(site.settings)
    names = ([repository] if repository else projects.names()) if projects else []
    found = [one for name in names if projects and (one := public_project(projects, name, site.index))]
    if repository and not found:
        raise Refusal(404, "No public project with this name is stored.")
    return found[0] if len(found) == 1 else None


def case(site: Site, case_id: str) -> Case:
    """A private case is refused in the same words as one that never was."""
    found = site.index.store.case(case_id, PUBLIC)
    if found is None or found.kind == "fix":
        raise Refusal(404, "There is no public case with this ID.")
    return found


def fix(name: str) -> Fix:
    if (found := Catalogue.builtin().get(name)) is None:
        raise Refusal(404, "There is no built-in known fix with this name.")
    return found


def own_fixes(site: Site, repository: str | None = None) -> dict[str, dict[str, Fix]]:
    """The public projects' own fixes, by repository and name."""
    return FixFiles(site.journal.engine).fixes(repository)


def fixes_for(code: str) -> list[Fix]:
    """The known fixes that can explain an error, in either of its spellings. The likeliest first."""
    wanted = error_codes.canonical(code)
    signs = [(sign, fix) for fix in Catalogue.builtin().fixes for sign in fix.symptoms]
    signs = [(sign, fix) for sign, fix in signs if wanted in map(error_codes.canonical, sign.errors)]
    return list({fix.name: fix for _, fix in sorted(signs, key=lambda pair: _rank(pair[0]))}.values())


def errors_of(fix: Fix) -> list[str]:
    """The errors that a cause shows up as, the most typical first."""
    return list(dict.fromkeys(code for sign in sorted(fix.symptoms, key=_rank) for code in sign.errors))


def _rank(sign: Sign) -> tuple[bool, int]:
    """With no report to test, a sign that needs only the code outranks a heavier one that needs more."""
    return bool(sign.says or sign.when), -sign.weight
