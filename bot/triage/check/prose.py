"""A piece of an answer's Markdown, or a line that it quotes."""

import ast
import html
import re
import unicodedata
from collections.abc import Iterator

from markdown_it.token import Token

from bot.triage.check import commands, links, programs, python
from bot.triage.check.grounds import MARKDOWN, Grounds, flattened
from bot.triage.check.sentences import RUN, sentences
from bot.triage.check.tables import pattern, shown, words
from knowledge.redaction import redact

_MENTION = re.compile(r"(?<![A-Za-z0-9/.\"')\]=])@([A-Za-z\d][\w./-]*)|(?<=[\"')\].])@([A-Za-z][\w-]*)(?![\w.@-])")
_MARKER = re.compile(
    r"<!--|--!?>(?<!--->)(?=\s*$)|gpu-triage[: ]+(?:v?\d|\{)|^\s*/(?:[a-z][\w-]*)(?:\s|$)", re.I | re.M
)
_HTML = re.compile(
    r"</?(?:a|img|script|iframe|details|summary|picture|source|video|svg|style|div|form|h\d|su[bp])\b", re.I
)
_QUOTATION = re.compile(r'["“]((?:[^\s"“”]+ ){4,}[^\s"“”]+)["”]')
_YOURS = re.compile(r"<your[a-z _-]{1,30}>", re.I)
_ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")


def any_text(text: str) -> Iterator[str]:
    """What may stand nowhere, be it prose, a quote or a command."""
    text = unicodedata.normalize("NFKC", html.unescape(text))
    if hidden := [one for one in text if unicodedata.category(one) in ("Cc", "Cf", "Cs", "Co") and one not in "\n\r\t"]:
        yield f"Leave out the invisible character U+{ord(hidden[0]):04X}."
    for found in _MENTION.finditer(text):
        if not pattern("prose.decorators").fullmatch(name := (found[1] or found[2]).rstrip(".")):
            yield f"Mention nobody: leave out the at sign before {shown(name)}."
    if _MARKER.search(text) or _HTML.search(text):
        yield "Leave out HTML, hidden comments, the bot's own markers and lines that begin with a slash command."
    if redact(filled := _YOURS.sub("", text)) != filled:
        yield "The answer holds what looks like a password, a key or a token, so leave that out."


def quote(text: str, grounds: Grounds) -> Iterator[str]:
    """That a report holds a line makes it a true quote, but no safer to repeat."""
    yield from _was_shown(text, grounds)
    yield from links.addresses(text, grounds, quoted=True)
    yield from sentences(text, grounds, quoted=True)


def block(text: str, grounds: Grounds) -> Iterator[str]:
    yield from commands.command(text, grounds)
    if not grounds.gives_whole(text):
        for aside in commands.asides(text):
            yield from links.addresses(aside, grounds)
            yield from sentences(aside, grounds, quoted=True)


def prose(text: str, grounds: Grounds) -> Iterator[str]:
    environment: dict[str, dict[str, dict[str, str]]] = {}
    quoted = 0
    for token in MARKDOWN.parse(text, environment):
        quoted += token.nesting if token.tag == "blockquote" else 0
        if token.type in ("fence", "code_block"):
            yield from block(token.content, grounds)
            yield from links.addresses(token.info, grounds)
        elif token.type == "html_block":
            yield "Leave out HTML."
        elif token.type == "inline":
            yield from _was_shown(token.content, grounds) if quoted else ()
            yield from _inline(token.children or [], grounds)
    if environment.get("references"):
        yield "Write each link in place, and define none apart."


def _inline(tokens: list[Token], grounds: Grounds) -> Iterator[str]:
    text = outside = ""
    for token in tokens:
        if token.type == "image":
            yield "Leave out images."
        elif token.type == "link_open":
            yield from links.cited(str(token.attrs["href"]), grounds)
            yield from ["Give a link no title."] if token.attrs.get("title") else ()
        elif token.type == "code_inline":
            given = " " in token.content and grounds.gives_whole(token.content)
            yield from () if given else _span(token.content, text, grounds)
            text += "`the command`" if given else f"`{token.content.replace('`', ' ')}`"
            outside += " "
        else:
            piece = " " if token.type in ("softbreak", "hardbreak") else token.content
            text, outside = text + piece, outside + piece
    yield from any_text(outside)
    yield from links.addresses(text.replace("`", ""), grounds)
    yield from links.references(outside, grounds)
    yield from sentences(text, grounds)
    for quotation in _QUOTATION.findall(outside):
        yield from _was_shown(quotation.rstrip(".,"), grounds)


def _span(code: str, before: str, grounds: Grounds) -> Iterator[str]:
    """Most spans name a thing or repeat a message. One that could be pasted and run is a command."""
    first, *rest = code.split() or [""]
    name = programs.name_of(first)
    tree = python.read_python(code)
    if tree and any(
        isinstance(node, ast.Import | ast.ImportFrom) or getattr(node, "args", None) for node in ast.walk(tree)
    ):
        if (failures := list(python.snippet(tree, grounds))) and not _describes(code, tree, grounds):
            yield from failures
    elif not tree and _is_command(name, first, rest, ordered=bool(RUN.search(before))):
        yield from block(code, grounds)
    elif rest:
        yield from sentences(code, grounds, quoted=True)


def _describes(code: str, tree: ast.Module, grounds: Grounds) -> bool:
    """A line of the project's source, or a call whose arguments are only names, tells nobody what to run."""
    literal = any(
        isinstance(node, ast.Constant) and isinstance(node.value, str | bytes | int) for node in ast.walk(tree)
    )
    calls = sum(isinstance(node, ast.Call) for node in ast.walk(tree))
    return (not literal and calls <= 1 and len(tree.body) == 1) or grounds.in_source(code)


def _is_command(name: str, first: str, rest: list[str], *, ordered: bool) -> bool:
    known = name in programs.listed() or name.lower() in words("programs.risky")
    if not rest:
        return (
            (
                ordered
                and (name.lower() in words("programs.risky") or not known)
                and not re.search(r"[(:]|^-|[A-Z]", first)
            )
            or "$(" in first
            or bool(re.search(r"[|;]\w*sh\b|\$\{?IFS|\(\)\{", first))
        )
    if re.fullmatch(r"[<>=]*v?\d+(?:\.[\w.+*]+)*", rest[0]) and not rest[1:]:
        return False  # a program and its version
    shell_like = any(re.match(r"--?[A-Za-z]|[~/$]\S|\|$", word) for word in rest)
    if known:
        return shell_like or ordered or name not in words("prose.english")
    if first in ("if", "for", "while", "return", "assert"):
        return False  # source code, whose words are searched for commands as those of a quote are
    program_like = re.fullmatch(r"[a-z./~$\\'\"][^\s:(]*|[A-Z][a-z]+-[A-Z]\w+|\$env:.*", first)
    return first.startswith("-") or bool(re.match(r"[A-Z_]+=", first)) or bool(program_like and (shell_like or ordered))


def _was_shown(text: str, grounds: Grounds) -> Iterator[str]:
    """An ellipsis may stand for part of a long line."""
    pieces = [piece for piece in map(flattened, _ELLIPSIS.split(text)) if piece]
    gapped = ".{0,600}?".join(map(re.escape, pieces))
    lines = [flattened(line) for line in text.splitlines()]
    fits = (
        len(pieces) <= 3
        and all(piece in grounds.shown_text for piece in pieces)
        and re.search(gapped, grounds.shown_text)
    )
    if not (fits or all(line in grounds.shown_text for line in lines)):
        yield f"The quote {shown(text)} is in nothing that you were shown, so copy it exactly or leave it out."
