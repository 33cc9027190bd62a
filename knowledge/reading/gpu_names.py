"""GPUs that a report names in its own words, with how many there are and how much memory they have."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from knowledge.platforms.nvidia.gpus import named_gpus
from knowledge.reading.page import MOST_REPEATS, Mention, Page, Rule, Trust

_BRAND = re.compile(r"geforce|quadro|tesla|titan|jetson|rtx|gtx|grid|dgx|cmp|agx|orin|xavier")
_OTHER_BRAND = re.compile(r"(?:\brx|radeon|\bhd|\br[579]|ryzen(?: \d)?|threadripper|macbook)[ -]?\Z")
_LABEL = re.compile(r"(?:gpus?|graphics|cards?|显卡|hardware|device|accelerator)\b[^:|\n]{0,40}[:|=][^:\n]{0,60}\Z")
_LISTED = re.compile(r"(?:[+,&/]|\band) ?(?:\d ?x ?)?(?:nvidia )?\Z")
_CUE_BEFORE = re.compile(r"(?:nvidia|geforce|tesla|gpus?|(?:gpu|显卡)[是为は]?|\d ?[x×*]|[张张卡块枚台])[\W_]{0,4}\Z")
_CUE_AFTER = re.compile(
    r"s?\W{0,3}(?:gpu|[rg]tx|graphics|card|显卡|卡|laptop|mobile|notebook|max.?q|founders|fe\b|[x×*] ?\d\b"
    r"|\d{1,3} ?gb?\b|tensor core|instance|blackwell|sm_?\d)"
)
# A number that names a thing, where one that counts would have its noun after it.
_NAMING_BEFORE = re.compile(
    r"(?:\b(?:an?|my|our|the|new|old|on|with|for|using|got|bought|supports?|(?:upgraded?|switched|moved) (?:to|from))"
    r"|\A|[,;])[ \[(]{0,2}\Z"
)
_NAMING_AFTER = re.compile(
    r"s?(?:\s*\Z|\n|[,;.!?:)\]](?:\s|\Z)| [(+/|–-]| (?:and|or|but|with|in|on|is|are|has|have|it|that|which|too"
    r"|here|under|no|not|can|does|support|user|owner|fail|crash|error|issue|work|compatib|cuda|torch|pytorch|driver"
    r"|windows|linux)(?:s|ed|ing|le|ility|not|n't|'t)?\b)"
)
_GPU_TALK = re.compile(r"cuda|cudnn|gpu|nvidia|vram|torch|tensorflow|kernel image|sm_\d|laptop|显卡")
_GEFORCE = re.compile(r"(?:10[5-8]|16[56]|[2-5]0[5-9])0")
_ARTICLE = re.compile(
    r"(?:\b(?:an?|my|our|on|with|two|four|eight|dual|single|one|and|or|using|have)|[用在]|(?<=[a-z]) ?\+)\W?\Z"
)
_UNIT = re.compile(
    r" ?(?:[kmg]i?b\b|ms\b|x ?\d{3}|tokens|steps|samples|images|epochs|iter|bytes|lines|mhz|%)|[.,:/-]\d|[)\]]?[:=]"
)
_ENDS_WELL = re.compile(r"(?:s|x\d{1,2}|gpus?|[rg]tx|\d{1,2}gb?)?(?![a-z\d])(?!\.[a-z\d])")
_IN_A_NAME = re.compile(r"(?:[@#%=.]|[a-z\d][_-]|0x)\Z")
_COUNTS = {
    "single": 1,
    "one": 1,
    "two": 2,
    "dual": 2,
    "three": 3,
    "four": 4,
    "six": 6,
    "eight": 8,
    "两": 2,
    "四": 4,
    "八": 8,
}
_COUNT_BEFORE = re.compile(
    rf"(?<![a-z\d_.:-])(?<!gpu )(?<!device )(?<!\| )(?<!  )(\d{{1,3}}(?= ?[x×*张块枚])|[1-8](?= )|{'|'.join(_COUNTS)})"
    r" ?[x×*张块枚]? ?(?:nvidia )?\Z"
)
_COUNT_AFTER = re.compile(r"(?:[ -]?\(?\d{1,3} ?gb?\)?)? ?[x×*] ?(\d{1,2})\b(?! ?g)")
_MEMORY_AFTER = re.compile(
    r"(?:[ ,(/-]|with|sxm\d?|pcie|gpus?){0,8}(?<!\d)(\d{1,3}(?:\.\d)? ?g(?:i?b)?|\d{4,6} ?mi?b)\b"
)
_RULES = [
    Rule(
        "gpus",
        r"(?:num(?:ber)?(?: of)? gpus(?: available)?|gpus available) ?: {1,3}(?P<gpu_count>\d{1,3})\b",
        Trust.STATED,
    ),
    Rule("gpus", r"\b(?:have|on|with|using|across) (?P<gpu_count>\d{1,3}) gpus", Trust.HINT),
    Rule("vram", r"(?<![\w.])(?P<gpu_memory>\d{1,3} ?gb?) (?:of )?vram", Trust.HINT),
    # A card newer than the table is still worth knowing by name.
    Rule("rtx", r"\b(?P<gpu>rtx ?[6-9]0[5-9]0(?: ?ti)?(?: super)?)\b", Trust.PROSE),
    # So is an old laptop's.
    Rule("gt|nvs", r"\b(?P<gpu>(?:geforce )?gtx? ?[2-8]\d[05]m|nvs ?\d{3,4}m?)\b", Trust.PROSE),
]


def read(page: Page) -> Iterator[Mention]:
    seen: Counter[str] = Counter()
    for start, end, gpu in named_gpus(page.lower):
        before, after = page.label(start), page.after(end, 40)
        seen[phrase := before[-8:] + page.lower[start:end]] += 1
        if seen[phrase] > MOST_REPEATS:
            continue
        labelled = is_labelled(page, start)
        if page.in_path(start) and not labelled:
            continue
        if not (_is_gpu(page.text[start:end], before, after, labelled=labelled) or _is_a_bare_name(page, start, end)):
            continue
        trust = Trust.HINT if after.lstrip().startswith("...") else Trust.STATED if labelled else Trust.PROSE
        yield from describe(page, Mention("gpu", gpu.name, start, end, trust))
    yield from page.read(_RULES)


def describe(page: Page, gpu: Mention) -> Iterator[Mention]:
    """A GPU, and the count and memory that stand beside its name."""
    yield gpu
    before, after = page.label(gpu.start), page.after(gpu.end, 40)
    if count := _COUNT_BEFORE.search(before[-30:]) or _COUNT_AFTER.match(after):
        yield replace(gpu, key="gpu_count", value=str(_COUNTS.get(count[1], count[1])))
    if memory := re.search(r"(\d+gb)", gpu.value.lower()) or _MEMORY_AFTER.match(after):
        yield replace(gpu, key="gpu_memory", value=memory[1])


def is_labelled(page: Page, position: int) -> bool:
    """A form's heading labels each item of the list below it, as in "Ryzen 9 + RTX 3090 + RTX 5080"."""
    if _LABEL.search(page.label(position)):
        return True
    before = page.before(position, 60)
    return len(before) < 60 and bool(_LISTED.search(before) and _LABEL.search(page.label(position - len(before))))


def _is_a_bare_name(page: Page, start: int, end: int) -> bool:
    """A GeForce's number alone, used as a name amid talk of GPUs: "my 1070m fails", or "5090 support"."""
    before, after = page.before(start, 30), page.lower[end : end + 30]
    if not (_GEFORCE.match(page.lower, start) and _NAMING_BEFORE.search(before) and _NAMING_AFTER.match(after)):
        return False
    if re.search(r"(?<![\w.])\d+[,;] ?\Z|\w[\[(]\Z", before) or re.match(r", ?\d", after):
        return False  # one of a list of numbers
    if (
        not before.strip()
        and (not after[:1].strip("\n") or after.startswith((" |", ":")))
        and start > page.text.find("\n")
    ):
        return False  # a line's number, or a lone number in a program's output
    return bool(_GPU_TALK.search(page.lower, max(0, start - 200), end + 200))


def _is_gpu(name: str, before: str, after: str, *, labelled: bool) -> bool:
    """The shorter a name, the more its surroundings must say: L2 is mostly a norm, and 1080 a height."""
    lower = name.lower()
    if _OTHER_BRAND.search(before[-12:]) or (lower[0].isdigit() and after.lstrip().startswith("xt")):
        return False
    if _BRAND.match(lower) or (lower[0].isdigit() and _BRAND.search(lower)):
        return not (before.endswith("@") or after.startswith(" ridge"))  # Titan Ridge is a Thunderbolt controller
    cued = bool(_CUE_BEFORE.search(before[-16:]) or _CUE_AFTER.match(after))
    in_a_name = _IN_A_NAME.search(before[-2:]) and not _CUE_BEFORE.search(before[-16:])
    if not _ENDS_WELL.match(after) or in_a_name:
        return False
    if re.fullmatch(r"(?:pro|ada)\W?\d+|\d+\W?pro", lower) and "6000" not in lower:  # many products are named so
        return cued or labelled
    if lower.isdigit() or re.fullmatch(r"\d+ ?[a-z]", lower):
        if _UNIT.match(after) or re.search(r"\d{3} ?[x×*] ?\Z|[a-wyz]\Z", before[-8:]):
            return False
        well_known = bool(re.match("[34]0[6-9]0|50[7-9]0", lower))
        return cued or (labelled and len(before) < 60) or (well_known and bool(_ARTICLE.search(before[-10:])))
    if len(lower) > 3:
        return lower[0] not in "mkpt" or lower in ("p100", "mx150") or name[0].isupper() or cued or labelled
    if len(lower) == 3 and lower not in ("m10", "p10", "k10", "a16"):
        return name[0].isupper() or cued or labelled or bool(_ARTICLE.search(before[-10:]))
    if lower in ("t4", "l4"):
        return (
            cued or labelled or (name[0].isupper() and bool(_ARTICLE.search(before[-10:]) or "colab" in before + after))
        )
    return bool(re.search(r"(?:nvidia|tesla)\W\Z", before[-8:]))
