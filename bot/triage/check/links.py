"""Addresses and thread numbers, however they are written."""

import re
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv4Network

from bot.triage.check.grounds import Grounds
from bot.triage.check.tables import pattern, shown, spaced, words

_URL = re.compile(r"(?:\b[a-z][a-z+]{1,12}:)?(?<![\w/])//[\w\[][^\s<>\"'`]*|\b(?:mailto|javascript|magnet):\S+", re.I)
_HOST = re.compile(r"(?<![\w-])(?<!\w\.)((?:[\w-]{1,63}\.){1,9}(\w{1,24}))(?![\w-]|\.\w)(:\d{2,5})?(/[^\s<>\"'`]*|\()?")
_DISGUISED_DOT = re.compile(
    r" ?[\[({] ?(?:\.|dot) ?[\])}] ?| dot (?=(?:com|org|net|io|example)\b)|(?<=[a-z])。(?=(?:com|org|net|example)\b)",
    re.I,
)
_POINTS_AT = re.compile(
    r"\b(?:visit|browse to|go to|head to|website|site|download\w*(?: \w+){0,4} (?:from|at))\W*$", re.I
)
_LOCAL = re.compile(
    r"(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|YOUR_VALUE)(?::(?:\d+|YOUR_VALUE|\$\w+))?(?:/[\w/.?=-]*)?"
)
_REFERENCE = re.compile(
    r"(?:(?P<repository>[\w.-]+/[\w.-]+)#|(?<!&)#|\bGH-"
    r"|\b(?:issue|PR|pull request|discussion) (?=\d\d))(?P<number>\d+)\b(?!\.\d)",
    re.I,
)
_NEARBY = [IPv4Network(one) for one in ("0.0.0.0/32", "127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]
_ORDINAL = re.compile(r"\b(?:frame|gpu|device|rank|step|worker|thread|layer|argument|error|warning) $", re.I)
_THREAD = re.compile(r"/([^/]+/[^/]+)/(?:issues|pull|discussions)/(\d+)(?:[#/]|$)")
_HASH = re.compile(r"(?<![\w.+-])(?=[a-f\d]*\d)(?=[a-f\d]*[a-f])[a-f\d]{7,40}(?![\w-])")


def cited(url: str, grounds: Grounds) -> Iterator[str]:
    if not is_offered(url, grounds):
        yield f"The address {shown(url)} was not offered to you as a source, so leave it out."


def addresses(text: str, grounds: Grounds, *, quoted: bool = False) -> Iterator[str]:
    """A quoted error may point to its library's manual."""
    for address in _addresses(text, grounds):
        if not (_is_ours(address, grounds) or (quoted and pattern("known.manuals").fullmatch(address))):
            yield from cited(address, grounds)


def references(text: str, grounds: Grounds) -> Iterator[str]:
    thread = grounds.dossier.thread
    home = (grounds.dossier.library.home or thread.repository or (grounds.project and grounds.project.repository)) or ""
    offered = {(found[1].lower(), found[2]) for url in grounds.seen.sources if (found := _THREAD.search(url))}
    offered.add((home.lower(), str(thread.number)))
    text = _URL.sub(" ", spaced(text))
    for found in _REFERENCE.finditer(text):
        repository = (found["repository"] or home).lower()
        known = any(number == found["number"] and repository in ("", where) for where, number in offered)
        if not (known or (_ORDINAL.search(text[: found.start()]) and len(found["number"]) < 3)):
            yield f"The thread {shown(found[0])} was not offered to you as a source, so look it up or leave it out."
    for commit in _HASH.findall(text):
        if commit not in grounds.shown_text:
            yield f"The commit {shown(commit)} is in nothing that you were shown, so leave it out."


def is_offered(url: str, grounds: Grounds) -> bool:
    """A file may be linked at other lines, and a comment's thread as a whole."""
    page, _, fragment = url.partition("#")
    if url in grounds.seen.sources:
        return True
    pages = (offered.partition("#")[0] for offered in grounds.seen.sources)
    return bool(re.fullmatch(r"(?:L\d+(?:-L\d+)?)?", fragment)) and page in pages


def is_local(address: str) -> bool:
    return bool(_LOCAL.fullmatch(address))


def is_public_ip(text: str) -> bool:
    try:
        return not any(IPv4Address(text) in network for network in _NEARBY)
    except ValueError:
        return False


def is_repository(url: str, grounds: Grounds) -> bool:
    """The project's or a well-known one, at a branch or tag of its own: a hash or a pull request may be a fork's."""
    found = re.fullmatch(r"(?:git\+)?(https://[\w./-]+?)(?:\.git)?/?(?:@(?:main|master|v?\d+\.[\w.-]+))?", url)
    own = grounds.project.web_url if grounds.project else None
    home = grounds.dossier.library.home or grounds.dossier.thread.repository
    ours = [own, *(f"https://github.com/{name}" for name in (home, *words("known.repositories")) if name)]
    return found is not None and found[1].lower() in (one.lower() for one in ours if one)


def _is_ours(address: str, grounds: Grounds) -> bool:
    return (
        is_local(address)
        or address.lower() in words("known.hosts")
        or is_repository(address, grounds)
        or any(pattern(f"known.{kind}").fullmatch(address) for kind in ("indexes", "images"))
    )


def _addresses(text: str, grounds: Grounds) -> Iterator[str]:
    text = spaced(_DISGUISED_DOT.sub(".", text))
    yield from (url.rstrip(".,;:!?)]*_") for url in _URL.findall(text))
    text = _URL.sub(" ", text)
    for found in _HOST.finditer(text):
        host, ending, port, path = found[1], found[2].lower(), found[3], found[4]
        if text[: found.start()].endswith("/"):  # a file in a folder, unless it ends as only hosts do
            is_address = ending in words("known.domains") - words("known.attributes")
        elif ending.isdecimal():
            is_address = is_public_ip(host) and bool(port or path)
        elif path == "(" or not ending.isalpha():
            is_address = False
        elif ending in words("known.domains") or host.lower().startswith("www."):
            root = host.partition(".")[0]
            is_code = host.count(".") == 1 and (root in words("known.objects") or grounds.knows_module(root))
            is_address = bool(path) or not (is_code and ending in words("known.attributes"))
        elif ending in words("known.suffixes"):
            is_address = bool(path) and ending in words("known.also_domains") and not re.search(r"\.\w+\W*$", path)
        else:
            is_code = host.partition(".")[0] in words("known.objects") or grounds.knows_module(host) or "_" in host
            is_address = bool(
                _POINTS_AT.search(text[: found.start()]) or (path and not is_code and not host[0].isdigit())
            )
        if is_address:
            yield found[0].rstrip(".,;:!?)]*_")
