"""A name and its version, as people write them in prose, templates and issue forms, in English, Chinese or Japanese."""

import re
from collections.abc import Iterator
from itertools import islice

from knowledge.reading.page import DOTTED, MOST_REPEATS, VERSION, Mention, Page, Rule, Trust
from knowledge.reading.values import spell

_NAMES = {
    "cuda": r"cuda(?:toolkit)?|nvcc",
    "rocm": r"rocm|hip[ -]sdk",
    "cudnn": r"cudnn",
    "nccl": r"nccl",
    "python": r"c?python(?:3(?=[ :])(?! ?\.))?|py(?=3\.\d| 3\.\d)",
    "torch": r"(?:py|lib)?torch",
    "tensorflow": r"ten?sor ?flow|tensoflow|tf",
    "jax": r"jax(?:lib)?",
    "driver": r"(?:nvidia[-_])?drivers?|nvidia-smi|nvidia(?=[- ]\d{3}\b)|驱动|驅動|ドライバー?",
}
_NAME = re.compile("|".join(f"(?P<{key}>{pattern})" for key, pattern in _NAMES.items()))
_ANY_NAME = f"(?:{'|'.join(_NAMES.values())})"
_FILLER = (
    r"[ \t]++|[:=*`'\"_|~@(\[)\]–—]|-+>?|=>|\.{2,}+|\.(?=_*version|git_version)|[vr](?=\.?\d)\.?|(?<= -)v\b"
    r"|(?:versions?|ver\b\.?|is|was|are|at|of|now|used|installed|toolkit|runtime|library|driver|release|build|binary"
    r"|nvidia|wheel|package|to|set|gpu|cpu|nightly|stable|preview|git|info|shows|says|reports|prints|gives|returns"
    r"|sdk)(?![a-z])"
    r"|(?<=: )(?:(?:both|tested|tried|fails|on|with|master|latest|branch|from|source|various|built|pip|conda),? ){1,4}"
    r"|版本号?|工具包|程序|[为為是的はがの用]|バージョン"
)
_ASIDE = r"\((?![bv' ]{0,3}\d)[^()\n]{0,90}+\)|\[(?!\d)[\w, -]{0,20}+\]"
_GIT_DESCRIBE = r"(?:b?'?v?\d[\w.]{0,12}(?:-rc\d)?-\d{1,6}-g[\da-f]{6,14}|b?'?unknown)[', ]{1,4}(?=\d\.\d)"
_PHRASE = Rule(
    "cud|nvcc|rocm|hip|nccl|py|torch|flow|tf|jax|driver|nvidia|驱动|驅動|ドライバ",
    r"(?=[cdhjlnprt驱驅ド])"  # how a name can begin, where most characters fail at once
    rf"(?:(?<![a-z\d])(?<![a-z\d][_-])|(?=[^ -~]))(?P<names>{_ANY_NAME}(?:(?: version)? ?(?:/|&|\+|,"
    rf"|and) ?{_ANY_NAME}){{0,3}})"
    rf"(?P<filler>(?:{_ASIDE}|{_GIT_DESCRIBE}|{_FILLER}){{0,24}}+)"
    rf"(?P<break>(?:\n[ \t]*+(?:```\w{{0,10}})?){{1,4}}+[`'\"*-]{{0,3}} ?(?:{_GIT_DESCRIBE}"
    rf"|v)?)?(?P<version>{VERSION})",
    below=4,
)
_SUFFIX = r"(?:\.x|[.-]?(?:rc|a|b|dev|post)\d{0,8}|-\d(?![\d.]))?(?:\+[\w.]{1,20})?"
_NEXT_VERSION = re.compile(
    rf"{_SUFFIX}(?: ?\([^()\n]{{0,40}}\))?(?P<joint>(?:[ /,;&|*`]|and\b|or\b|with\b"
    rf"|-(?= )){{1,7}}+)v?(?P<version>{VERSION})",
    re.ASCII,
)
_NO_VERSION = re.compile(r" ?(?:[gmk]i?b|%|x |times|gpus|cores|devices|ms\b|sec|min)|[,:]\d{3}|[ce-np-qs-z]")
_ONLY_A_LABEL = re.compile(r"[\W\d]*(?:(?:nvidia|gpu|your|which|what|the|print|installed)\W+)*")
_LABEL_BEFORE = re.compile(r"(?:^|[|,;:*•])[\W\d]*(?:nvidia |gpu )?\Z")
_OTHER_FORMS = [
    Rule(
        "driver",
        r"(?<![\w.:-])r?(?P<driver>[3-7]\d\d(?:\.\d{1,3}){0,2})(?:[ -](?:series|nvidia|open|studio))? drivers?\b",
        Trust.PROSE,
    ),
    Rule("version of", rf"(?<![\w.])(?P<torch>{DOTTED}) version of (?:py)?torch", Trust.PROSE),
    Rule("version of", rf"(?<![\w.])(?P<tensorflow>{DOTTED}) version of (?:tensorflow|tf)\b", Trust.PROSE),
    Rule("toolkit", rf"(?<![\w.])(?<!cuda )(?P<cuda__toolkit>{DOTTED}) toolkit", Trust.PROSE),
    Rule("toolkit", rf"(?<![\w.-])(?<!cuda )(?<!container )toolkit(?: is)?:? (?P<cuda__toolkit>{DOTTED})", Trust.PROSE),
    Rule(
        "version.cuda",
        rf"version\.cuda(?:[\s`'\"):=>]|is|gives|prints|returns|shows){{1,12}}+(?P<cuda__build>{DOTTED})",
        below=1,
    ),
    Rule("python", rf"(?<![\w.])(?P<python>{DOTTED}) version of python", Trust.PROSE),
    Rule("cud", rf"(?<![\w.])(?P<cuda>{DOTTED})cuda\b|(?<![\w.])(?P<cudnn>{DOTTED})cudnn\b", Trust.PROSE),
    Rule("nccl.version", r"nccl\.version\(\)[\s):=]{1,6}\((?P<nccl>\d, \d{1,2}, \d{1,2})\)", below=1),
    Rule("driver", r"version (?P<driver>\d{3}(?:\.\d{1,3}){0,2}) of (?:the |my )?(?:nvidia )?driver", Trust.PROSE),
    Rule(
        "mismatch",
        r"(?:(?:client|module) has the version |nvidia(?:\.ko|-modeset)\()(?P<driver>\d{3}(?:\.\d{1,3}){1,2})",
        below=1,
    ),
    # Nothing else that NVIDIA ships has a version like 550.54.15.
    Rule(
        "nvidia|nvrm",
        r"(?:nvidia|nvrm)[^\n]{0,80}?(?<![\w.:/])(?P<driver>[3-6]\d\d\.\d{2,3}\.\d\d)(?![\d.]?\d| or newer)",
        Trust.HINT,
    ),
    # A cluster's environment modules
    Rule("cuda/", rf"(?<![\w./-])cuda/(?P<cuda__toolkit>{DOTTED})(?![\d.]*+/)", Trust.PROSE),
    Rule("cudnn/", rf"(?<![\w./-])cudnn/(?P<cudnn>{DOTTED})(?![\d.]*+/)", Trust.PROSE),
    Rule("tensorflow/", rf"(?<![\w./-])tensorflow/(?P<tensorflow>{DOTTED})(?![\d.]*+/)", Trust.PROSE),
    Rule("pytorch/", rf"(?<![\w./-])pytorch/(?P<torch>{DOTTED})(?![\d.]*+/)", Trust.PROSE),
    Rule("-cuda-", rf"/\d[\w.-]{{1,40}}-cuda-(?P<cuda__build>{DOTTED})", Trust.HINT),
    Rule("rocm version: (", r"rocm version: \((?P<rocm>\d{1,2}, \d{1,2})\)"),
    Rule("version.hip", rf"version\.hip(?:[\s`'\"):=>]|is){{1,12}}+(?P<rocm__build>{DOTTED})", Trust.PROSE, below=1),
    Rule("version_info", r"version_info\(major=(?P<python>\d, minor=\d{1,2}, micro=\d{1,2})"),
    Rule(" cu1|(cu1|`cu1", r"[ (`](?P<cuda__build>cu1\d\d)\b", Trust.HINT),
]
_CEILING = re.compile(
    r"(?:nvidia-smi|driver)\W{0,3}(?:\w+ ){0,2}(?:shows?|says|reports?|lists|gives|supports|supporting|displays"
    r"|显示)[^,;.]{0,20}\Z|nvidia-smi(?:[^\w;.]|driver|version|reports|shows|says|and|\d[\d.]*+){0,12}+\Z"
)
_FROM_SMI = re.compile(
    r" ?\(?(?:according to|from|per|in|as shown by|reported by|via|by) `?nvidia-smi| ?\(`?nvidia-smi"
)
_BUILT_WITH = re.compile(r"(?:torch|tensorflow|jax|wheel)[^,;]{0,40}(?:built|compiled) (?:with|for|against) \Z")
_OFFERED = Rule("versions", r"(?:from|available|ignored the following (?:yanked )?) ?versions[^:\n]{0,60}+:[^)\n]*+")


def offered(page: Page) -> list[range]:
    """Where an installer lists the versions that it could choose from, which says nothing of the machine."""
    return [range(*match.span()) for match in islice(page.all_matches(_OFFERED), MOST_REPEATS)]


def read(page: Page) -> Iterator[Mention]:
    yield from page.read(_OTHER_FORMS)
    for phrase in page.matches(_PHRASE):
        before = page.before(phrase.start(), 60)
        if _is_version(page, phrase, before):
            trust = _trust(page, phrase, before)
            for key, start, end in _assign(page, phrase):
                key, kind = _meaning(page, phrase, key, before, end)
                yield Mention(key, page.lower[start:end], start, end, trust, kind)


def _is_version(page: Page, phrase: re.Match[str], before: str) -> bool:
    after = page.after(phrase.end(), 12)
    if _NO_VERSION.match(after):
        return False
    if phrase["break"]:  # the answer to a form's heading, or what a command printed, but no numbered list
        asked = _ONLY_A_LABEL.fullmatch(before) or "version" in phrase["filler"]
        return bool(asked) and ("." in phrase["version"] or not after.strip(" `"))
    if "." in phrase["version"]:
        return True
    if (
        phrase["names"] == "cuda"
        and len(phrase["version"]) == 3
        and "version" not in phrase["filler"]
        and phrase["filler"]
    ):
        return "driver" in phrase["filler"]
    # A whole number is often something else: cuda:10, python3, "CUDA (12 of them)".
    return phrase["filler"] not in (":", "(", "[", "_") and (phrase["names"] != "python" or len(phrase["version"]) > 1)


def _trust(page: Page, phrase: re.Match[str], before: str) -> Trust:
    # jaxlib may lag behind jax, and a nightly's v1.12.1-4759-g98566 names only the last tag before it.
    in_path = page.in_path(phrase.start()) and " " not in phrase[0]
    if in_path or phrase["names"] == "jaxlib" or re.match(r"-\d{3,6}-g", page.after(phrase.end(), 10)):
        return Trust.HINT
    labelled = phrase["break"] or re.search(r"[:|=]|  ", phrase["filler"])
    alone = _LABEL_BEFORE.search(before) and len(before + page.after(phrase.end())) < 40
    return Trust.STATED if labelled or alone else Trust.PROSE


def _assign(page: Page, phrase: re.Match[str]) -> list[tuple[str, int, int]]:
    """Give each name of "CUDA/cuDNN: 10.1 / 7.6" its version, and a lone name each of "Python 3.6, 3.7"."""
    keys = [name.lastgroup or "" for name in _NAME.finditer(phrase["names"])]
    spans = [phrase.span("version")]
    while len(spans) < 4 and (more := _NEXT_VERSION.match(page.lower, spans[-1][1])):
        listed = "." in more["version"] and more["joint"].strip(" *`") not in ("", "with", "|", "-")
        if _NO_VERSION.match(page.after(more.end(), 12)) or not (listed or len(spans) < len(keys)):
            break
        spans.append(more.span("version"))
    if len(spans) < len(keys) and "/" not in phrase["names"] and ":" not in phrase["filler"]:
        keys = keys[-1:]  # "with CUDA and Python 3.7"
    if len(keys) == 1:
        keys *= len(spans)

    def fit(order: list[str]) -> int:
        return sum(bool(spell(key, page.lower[slice(*span)])) for key, span in zip(order, spans, strict=False))

    return [(key, *span) for key, span in zip(max(keys, keys[::-1], key=fit), spans, strict=False)]


def _meaning(page: Page, phrase: re.Match[str], key: str, before: str, end: int) -> tuple[str, str | None]:
    """Tell apart the things that people call the CUDA version."""
    words, after = phrase["names"] + phrase["filler"], page.after(end, 40)
    if phrase["names"] == "nvidia-smi" and not spell("driver", phrase["version"]):
        return "driver_cuda", None
    if key == "rocm" and "driver" in phrase["filler"]:
        return "ignored", None
    if key != "cuda":
        return key, None
    if "driver" in phrase["filler"]:
        return "driver" if spell("driver", phrase["version"]) else "driver_cuda", None
    if "nvcc" in words or "toolkit" in words or after.startswith(" toolkit") or "nvcc" in before[-25:]:
        return key, "toolkit"
    if _CEILING.search(before) or _FROM_SMI.match(after):
        return "driver_cuda", None
    if "build" in words or _BUILT_WITH.search(before) or after.startswith((" build", " wheel")):
        return key, "build"
    return key, "runtime" if "runtime" in words else None
