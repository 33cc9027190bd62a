"""What a report holds against advice on the reporter's set-up, even where its cause is proved.

An objection only keeps a reply for review, so each is read generously.
"""

import re

from knowledge.catalogue.scene import Scene
from knowledge.diagnosis.match import Evidence
from knowledge.diagnosis.results import Objection
from knowledge.reading.regressions import first_bad_commit
from knowledge.reading.sections import Section, divide

OBJECTIONS: dict[Objection, str] = {
    "solved": "The reporter has solved it, or has a way around it.",
    "regression": "The reporter says that an earlier release worked.",
    "own-example": "The reporter ran the project's own example or image.",
    "traced": "The report itself points at the project's code.",
    "no-step": "The reporter has taken the step that would help, or the error itself gives it.",
}
_POINTS_AT_THE_PROJECT = 2  # the weight from which a clue for a fault of the maintainers' is an objection


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SENTENCE = re.compile(r"(?<=[.!?]) +(?=[A-Z])|(?<=[。！？])")
_FORM = _any(r"^\W*(?:have|did) (?:i|you)\b")  # a question of an issue form, which claims nothing
_MENDED = "(?:solved|resolved|fixed|cured|sorted)"
_SOLVED = _any(
    rf"^\W*(?:{_MENDED}|solution|work-?around|closed)\b(?: ?[\]):!,.-]| by| with|$)|[\[(]{_MENDED}[\])]|[:,-] {_MENDED}\W*$",
    rf"\b(?:edit|update|upd)\W.{{0,60}}\b(?:{_MENDED}|works|working|my (?:bad|fault|mistake))\b",
    rf"\b(?:i|we)(?:'ve| have)? (?:\w+ )?(?:{_MENDED}|figured (?:it|this) out|worked (?:it out|around)|got it (?:working|to work|running))",
    rf"\b(?:{_MENDED}|fixes|solves|resolves) (?:it|this|that|the (?:problem|issue|error))\b",
    rf"\b(?:is|was|been|be|now|got) (?:now |easily )?{_MENDED}(?: by| with| after| now|\W*$)|\b(?:problem|issue) {_MENDED}",
    r"\b(?:found|here(?:'s| is)) (?:the|a|my) (?:fix|solution|work-?around)|\b(?:the|my) (?:fix|solution|work-?around) (?:is|was)\b",
    r"\bdid the (?:trick|job)|\ball it took|\bnever ?mind|\bnvm\b|\bwent away|\bgo(?:es)? away|\b(?:error|problem|it) is gone",
    r"\b(?:works|runs|working|running|good) (?:fine |again )?now\b|\bnow (?:it|everything|all) (?:works|runs|is fine)",
    r"\bfor (?:anyone|whoever|others|those|posterity|future read)|\bin case (?:any|some)(?:one|body)",
    r"\b(?:can (?:be )?|free to )closed?\b|\bclosing (?:this|it)|\bgot rid of (?:it|the)|\bsolved\W*$",
    r"已解决|解决了|解決しました|解決済",
)
_NOT_SO = _any(
    r"n't\b|\b(?:not|none|nothing|neither|no luck|how|should|could|would|hope|please|if you|but|still|thought)\b|\?|[没未]"
)
_VERSION = r"(?:\b(?:v|b|r)?\d+(?:\.\d+)+\w*|\b[bv]\d+\b|#\d{2,}|\b(?=[a-f]*\d)[\da-f]{7,40}\b)"
_RELEASE = r"(?:version|release|build|commit|tag|image|update|wheel|nightly|one)s?"
_EARLIER = rf"(?:\b(?:previous|earlier|older|old|prior|last|former|last \w+'s) (?:\w+ )?{_RELEASE}\b|{_VERSION})"
_WORKED = (
    r"(?:(?<!not )(?<!n't )(?<!never )\b(?:work(?:s|ed|ing)|(?:is|was|are|were|runs?|ran|loads|loaded|starts|started|all) "
    r"(?:\w+ )?(?:fine|ok|okay|good|well|normally|perfectly))\b|\b(?:no|without) (?:such |any )?(?:problem|issue|error|trouble)"
    r"|(?:n't|not|never) (?:do|have|had|happen|occur|show|crash|did)\w* (?:this|that|it|in|on|with|before)\b)"
)
_REGRESSION = _any(
    rf"{_EARLIER}.{{0,40}}{_WORKED}|{_WORKED}.{{0,40}}(?:{_EARLIER}|\b(?:before|until|previously|yesterday|last week))",
    rf"\b(?:before|until|previously)\b.{{0,50}}(?:{_WORKED}|\bran\b)|\bused to (?:work|run|load|start)|\bstopped working",
    r"\b(?:since|after) (?:\w+(?:'s)? ){0,3}(?:updat|upgrad|pull|bump|mov(?:ed|ing) to|switch(?:ed|ing) to)",
    rf"\b(?:since|as of|starting (?:with|from|in)|new in) (?:\w+ )?{_VERSION}|\b(?:update|upgrade|release|version)\b.{{0,12}}\bbr(?:oke|eaks)",
    rf"\b(?:updat|upgrad|mov|went|go|switch)\w* (?:\w+ )?from (?:\w+ )?{_VERSION} to|\b(?:recent|latest|newest|new) {_RELEASE}\b.{{0,20}}\b(?:broken|no longer)",
    rf"\b(?:downgrad|revert|roll(?:ed|ing)? back|(?:go|going|went) back|pinn).{{0,60}}(?:{_WORKED}|\bfix|\bhelp|\bsolve)",
    rf"{_EARLIER} (?:does|did)(?: not|n't)\W*$",
    r"(?<!linear )(?<!logistic )(?<!not a )\bregression\b|(?:更新|升级)(?:之?后|以后)|(?:之前|以前|旧版).{0,20}(?:正常|可以|没问题)",
)
_MACHINE = _any(r"driver|\bkernel \d|\bapt\b|reboot|suspend|(?:system|os|windows|ubuntu|kernel|bios) (?:update|upgrade)|驱动")
_SAMPLE = (
    r"(?:example|sample|demo|tutorial|notebook|colab|quick-? ?start|getting.started|recipe|walkthrough|image|dockerfile"
    r"|container|compose file|installer|exe|binary|binaries|package|script|workflow|config|snippet)s?"
)
_OWN_EXAMPLE = _any(
    rf"\b(?:your|official|provided|bundled|shipped|supplied|included|stock|unmodified|pre-?built|published|(?:repo|project|readme)(?:sitory)?'s) (?:[\w.-]+ ){{0,3}}{_SAMPLE}\b",
    rf"\b{_SAMPLE} (?:\w+ ){{0,3}}(?:from|in|of) (?:the|this|your) (?:readme|docs|documentation|repo|project|releases?|website)",
    rf"\b{_SAMPLE}\b.{{0,60}}\b(?:as[ -]is|unchanged|unmodified|untouched|verbatim|out of the box|as (?:provided|given|written|shipped))",
    r"\b(?:without|no|n't|not) (?:any |making any )?(?:chang|modif|edit|touch)\w* (?:anything|a thing|a line|a single|at all|whatsoever|to (?:it|the code))",
    r"\b(?:changed|modified|edited|touched) nothing|\bwithout (?:any )?(?:changes|modifications?|edits)|\bnothing (?:was )?(?:changed|modified|edited)\W*$",
    r"\b(?:ran|run(?:ning)?|follow\w*|tr(?:y|ied|ying)|execut\w+) (?:[\w.-]+ ){0,4}(?:example|demo|tutorial|quick-? ?start|walkthrough)",
    r"\bwith no (?:changes|modifications?|edits)|\bexactly as (?:in|the|shown|described|written|documented)",
    r"\bcop(?:y|ied)\b.{0,40}\b(?:readme|docs|documentation)|\breadme (?:example|command|snippet)|官方.{0,12}(?:示例|例子|镜像|demo)",
    r"\b(?:on|in) (?:google )?colab\b",  # nothing there is of the reporter's own installing
)
# The reporter knows the cause, and wants the project, its message or its docs changed.
_PROPOSES = _any(
    r"(?<!\bi )(?<!what )\bshould(?:n't| not)? (?:\w+ly )?(?:say|check|mention|warn|fall|default|require|pin|list|ship|include"
    r"|be (?:documented|added|updated|changed|pinned|listed|bundled|included|mentioned|removed))",
    r"\b(?:we|you) (?:might|may|should|could|probably) (?:\w+ )?(?:need|want|add|change|update|pin|mention)",
    r"\bit would (?:help|be (?:better|helpful|clearer))\b(?! if (?:you|some|any))|\bis (?:this|that) (?:a mistake|intended|intentional)",
    r"\b(?:docs?|documentation|readme|page|message|requirements(?:\.txt)?)\b.{0,40}\b(?:wrong|outdated|misleading|confusing|out of date)",
    r"\b(?:please|could you|can you) (?:add|pin|update|bump|ship|publish|provide|release|rebuild|support)\b.{0,40}"
    r"(?:wheel|image|requirement|dependenc|build|binar|package|support)",
    r"\b(?:i|we) (?:have )?(?:modified|patched|changed|forked) (?:the |some )?(?:\w+ )?(?:source|code|kernel)",
)


def objection(scene: Scene, *, about_the_project: bool) -> Objection | None:
    """A project's own fix or runner may speak of its own release or example, so only "solved" stands against it."""
    report = scene.report
    prose = [line for section, line in divide(report.text.removeprefix(report.title)) if section is Section.PROSE]
    prose = [line for line in prose if not _FORM.search(line)]
    sentences = [sentence for line in (report.title, *prose) for sentence in _SENTENCE.split(line[:2000])]
    if any(_SOLVED.search(one) and not _NOT_SO.search(one) for one in sentences):
        return "solved"
    if about_the_project:
        return None
    went_back = any(_REGRESSION.search(one) and not _MACHINE.search(one) for one in sentences)
    if went_back or "regression" in scene.facts or first_bad_commit(report.text):
        return "regression"
    if any(map(_OWN_EXAMPLE.search, sentences)):
        return "own-example"
    return "traced" if any(map(_PROPOSES.search, sentences)) else None


def points_at_the_project(evidence: Evidence) -> bool:
    """Whether a clue, such as a leak or a failing test, speaks for a fault that is the maintainers' to mend."""
    clues = (clue for one in evidence.candidates if one.fix.for_maintainers for clue in one.clues)
    return any(clue.weight >= _POINTS_AT_THE_PROJECT for clue in clues)


def ran_its_image(scene: Scene) -> bool:
    project = (scene.report.project or "").lower().rpartition("/")[2]
    return bool(project) and any(project in fact.value.lower() for fact in scene.report.details.get("container", ()))
