"""What a sentence says of a version or GPU: that the reporter has it, that it works or fails, or nothing."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from knowledge.reading.page import DOTTED, Mention, Page, Trust

Stance = Literal["has", "works", "worked", "fails", "mentions"]  # "worked": on another machine, or in the past

_CLAUSE_END = re.compile(
    r"[.!?](?:\s|$)|[;。]|\b(?:but|while|whereas|however|although|though|yet|so|because|until)\b|但是?|不过|而|が、"
)
_PART_END = re.compile(r",|\band\b|[()、]| - ")
_FAILS = re.compile(
    r"(?:\bnot|n't|\bnever|no longer|\bstop(?:s|ped)) (?:\w+ )?(?:work|run|start|load)|^ ?not (?:with|on|in)\b"
    r"|\b(?:fail(?:s|ed|ing)?"
    r"|crash(?:es|ed|ing)?"
    r"|br(?:eaks?|oken?)|hangs?|dies|segfaults?|throws?|raises?|happens|occurs|same (?:error|problem|issue|result))\b"
    r"|(?<!no )(?<!without )(?<!without any )\berrors?\b|❌|报错|失败|不行|不能|无法|不正常|エラー|失敗|動かな"
    r"|動きません"
)
_WORKS = re.compile(
    r"\b(?:work(?:s|ed|ing)?(?! around| on (?:a|an|this|it)\b(?! (?:\w+ )?(?:\w*\d|[ct]pu"
    r"|mac)))(?<!am working)(?<!'m working)|fine"
    r"|ok(?:ay)?|succeed(?:s|ed)"
    r"|(?:runs?|ran|trains?|trained) (?:well|correctly|normally|perfectly|successfully)|(?:fix(?:es|ed)|solve[sd]"
    r"|resolve[sd]) (?:it|this|the)"
    r"|(?:no|without(?: any)?) (?:such )?(?:problem|issue|error)s?|goes away|went away|disappears"
    r"|(?:not|n't|never) (?:happen|occur|reproduce|appear|crash|fail)\w*|(?:not|n't) (?:see|have|get) (?:this|the"
    r"|any) (?:problem|issue|error))\b"
    r"|✅|(?<!不)正常|没有?问题|可以运行|動きま(?:す|した)|問題な|動作しま(?:す|した)"
)
_WANTED = re.compile(
    r"(?:\b(?:requires?|required|requirements?|requiring|needs?|expects?|recommend(?:s|ed)?|supports?|at least|minimum"
    r"|should (?:i|we)"
    r"|(?:newer|older|higher|lower|greater|later|earlier) than|prior to|depends on|removed in|deprecated (?:in|since"
    r"|as of)|introduced in"
    r"|(?:added|available|supported|removed|deprecated|dropped) (?:since|after|until|before)"
    r"|added in|could it be|would|(?:plan(?:ning)?|going) to|only (?:exists|available)|(?:in)?compatible with"
    r"|please (?:install|use|upgrade|update)|(?:not|n't) (?:yet )?(?:tried|tested|use|install|have)|instead of)\b"
    r"|需要|要求)[^,:]{0,34}\Z|(?:[<>]=?|[≥≤])[ a-z]{0,12}\Z(?<!-> )"
)
_OWN = re.compile(r"\b(?:(?:my|our|installed|needs? to|(?:not|n't) support)\b|(?:i|we) (?:have|use))[^,]{0,30}\Z")
_CHECKING = re.compile(r"nvidia-smi|nvcc|devicequery|gpu-burn|samples")  # that these work says nothing of the failure
_OR_LATER = re.compile(
    r"\+(?!\w)| (?:or|and) (?:later|newer|higher|above|greater|up\b|earlier|older|below)| is (?:required|needed"
    r"|still to be)|以上"
)
_LEFT_BEHIND = re.compile(
    r"(?:(?:grad|updat|mov|switch|migrat|chang)\w+|went) (?:[\w-]+ ){0,3}from [a-z -]{0,16}\Z|previously[^,]{0,30}\Z"
)
_ELIDED = re.compile(
    rf"(?:\b(?:with|on|in|to|under|using|but|and|while|since)|[,;.]|->|→) (?:version )?v?({DOTTED})(?![\d.]* ?[gm]i?b)",
    re.ASCII,
)
_ANOTHER = re.compile(
    r"\b(?:worked|used to|another|(?:other|different|old) (?:machine|server|computer|pc|system|host|node|env\w*)"
    r"|previous(?:ly)?|before|downgrad\w+|colleague)\b"
)
_OBJECT = re.compile(
    r"(?:work|fine|ok|well|problem|issue|error|occur|happen)[^,]{0,30} (?:on|with|in|under|using) [\w .=-]{0,60}\Z"
)
_OWN_SUBJECT = re.compile(r" (?:on|with|in|under|using|for) (?!\w*(?:error|problem|issue))")
_SHARED = ("cuda", "cudnn", "nccl", "driver", "driver_cuda")  # by all programs on a machine
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|。")
_CONTRASTING = re.compile(r"work|fine|fail|crash|brok|break|grad|\bok\b|switch|updat")


def stance(page: Page, mention: Mention) -> Stance:
    before = _CLAUSE_END.split(page.before(mention.start))[-1]
    after = _CLAUSE_END.split(page.after(mention.end), maxsplit=1)[0]
    name = page.lower[mention.start : mention.end]
    is_wanted = _WANTED.search(before[-60:]) and not _OWN.search(before)
    if is_wanted or (_OR_LATER.match(after) and mention.value.count(".") + after.startswith("+") < 3):
        return "mentions"
    if _LEFT_BEHIND.search(before) and " to " in after:
        return "worked"
    verdict = _nearest_verdict(before, name, after, is_field=mention.trust > Trust.PROSE)
    if verdict == "works" and _CHECKING.search(before + after):
        return "has"
    # "PyTorch works with CUDA 11.8" speaks of this machine, and "it works on a T4" of another.
    if verdict == "works" and (
        _ANOTHER.search(before + after[:30]) or (mention.key not in _SHARED and _OBJECT.search(before + name))
    ):
        return "worked"
    return verdict or "has"


def _nearest_verdict(before: str, name: str, after: str, *, is_field: bool) -> Stance | None:
    """As in "works on 2.1, fails on 2.2", "2.1 works, 2.2 fails" and "with 2.1 and 2.2, it works"."""
    *earlier, lead = _PART_END.split(before)
    rest, *later = _PART_END.split(after)
    parts = [lead + name + rest]
    if not is_field:
        parts += reversed(earlier[-2:])
        parts += [part for part in later[:2] if not _OWN_SUBJECT.search(part)]
    return next(filter(None, map(_verdict, parts)), None)


def _verdict(words: str) -> Stance | None:
    works = _WORKS.search(words)
    if _FAILS.search(_WORKS.sub("", words) if works and not works[0].startswith("work") else words):
        return "fails"
    return "works" if works else None


def elided(page: Page, mention: Mention) -> Iterator[Mention]:
    """The versions that borrow this mention's name, like the 2.2 of "works with torch 2.1 but not with 2.2"."""
    after = _SENTENCE_END.split(page.after(mention.end), maxsplit=1)[0]
    if _CONTRASTING.search(page.before(mention.start) + after):
        for match in _ELIDED.finditer(after):
            start, end = (mention.end + offset for offset in match.span(1))
            yield replace(mention, value=match[1], start=start, end=end)
