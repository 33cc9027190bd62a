"""What a sentence claims: that something is so, that it is not, or that it is over or only feared."""

import re

_SENTENCE_END = re.compile(r"(?<=[.!?]) +(?=[A-Z])|(?<=[。！？])")
_PAST = re.compile(
    r"\b(?:used to (?:get|see|hit|have|fail|crash|throw)|no longer (?:get|see|hit|have|happen|occur|appear)"
    r"|(?:is|are|was|were|has been|have been|now|already|got) (?:now |long |all |since )?(?:fixed|solved|resolved|gone)"
    r"(?! (?:after|until|from))"
    r"|(?:i|we|which i|which we)(?: have|'ve)? (?:already |since |finally )?(?:fixed|solved|resolved|got past)"
    r"|(?:earlier|previously|at first|initially|originally|last (?:week|month|year)),? (?:i|we) (?:had|got|hit|saw|ran)"
    r"|(?:got|worked) around|(?:that|which) (?:fixed|solved|cured)|went away"
    r"|(?:without|never|not) (?:getting|seeing|hitting|had|saw|got) |no (?:cuda |gpu )?(?:oom|out.of.memory))",
    re.IGNORECASE,
)
_IMAGINED = re.compile(
    r"\b(?:(?:will|would|could|might) (?:i|we|it|this|that) (?:get|hit|cause|run out|oom)"
    r"|if you (?:get|hit|see|run into|encounter|meet|experience)"
    r"|(?:may|might|could) (?:cause|lead to|result in|hit|trigger) (?:an? )?(?:cuda |gpu )?(?:oom|out.of.memory)"
    r"|(?:don't|do not) want to (?:get|hit|run out)|(?:afraid|worried) (?:of|about|that)"
    r"|(?:to|and) (?:avoid|prevent) (?:an? |the )?(?:cuda |gpu )?(?:oom|out.of.memory|running out))\b",
    re.IGNORECASE,
)
# Each match of those two holds one of these.
_CUES = re.compile(
    r"used to|no longer|fixed|solved|gone|got|had|hit|saw|we ran|i ran|around|cured|went away|getting|seeing|oom|memory"
    r"|will |ould |might |if you|want to|afraid|worried|running out"
)
_STILL = re.compile(
    r"\b(?:still|again|back|but now|now (?:i|we|it) (?:get|see|fail|crash)|instead|if|when|unless|only|thought"
    r"|how|until|supposed|persists|same|keeps?|(?:i|we) (?:get|am getting)|fails|crashes|raises|throws)\b",
    re.IGNORECASE,
)
# A denial reaches across these words and no others: "not running in Docker" denies Docker, and "not starting in
# Docker" does not. "Cannot" denies nothing, since it states a failure.
_CARRIERS = (
    "an?|the|any|my|our|this|that|it|it's|is|be|been|really|even|actually|currently|think|believe|seems?|looks?|like"
    "|use[ds]?|using|run|running|in|inside|within|on|under|with|from|of|to|by|due|caused|related|ha(?:ve|ving|d|s)"
    "|see|seen|seeing|saw|get|getting|got|hit|hitting|signs?|other|such|problem|issue|matter"
)
_DENIAL = re.compile(
    rf"(?:(?:(?<!can )\bnot|(?<!\bca)n't|\bno|\bnever|\bwithout|\bneither|\bnor|\brather than|\boutside|\bnone of)"
    rf"(?: (?:{_CARRIERS})\b){{0,6}} `?(?:cuda |gpu )?|(?:没有?|不是|并非|未|无)(?:使用|用|被|在|任何|出现){{0,2}})\Z",
    re.IGNORECASE,
)
# That there is no GPU, or that it is not in use, is what many reports are about.
_MISSED = re.compile(r"(?:gpu|cuda|nvidia|card|rocm|显卡)s?\Z", re.IGNORECASE)


def current(line: str) -> str:
    """A line of prose without its sentences on what is over or only imagined."""
    if not (_CUES.search(line.lower()) and (_PAST.search(line) or _IMAGINED.search(line))):
        return line
    return "\n".join(
        sentence
        for sentence in _SENTENCE_END.split(line)
        if not _IMAGINED.search(sentence) and (not _PAST.search(sentence) or _STILL.search(sentence))
    )


def is_denied(prose: str, start: int, end: int) -> bool:
    """Whether the words before a stretch of prose deny it."""
    return bool(_DENIAL.search(prose, max(0, start - 70), start)) and not _MISSED.match(prose, start, end)
