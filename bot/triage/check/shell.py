"""A shell command as the programs that it would run. What cannot be told from the syntax tree is refused."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

PLACEHOLDER = "YOUR_VALUE"

_BASH = Language(tree_sitter_bash.language())
# A shell reads `<name> file` as two redirections, so one word in brackets counts only where no file follows it.
_BLANK = re.compile(
    r"(?<!<)<(?:[A-Za-z.][\w',./-]*[ _-][\w ',./-]{0,60}(?<![ /])>(?! *(?:[~.$]|/(?:etc|root|home|dev)))"
    r"|[A-Za-z][\w.]{0,30}>(?!(?:[ \"']|\\\n)*(?:[~$/]|\\.|\.[^.]|\w+[./])))"
    r"|\[(?:your|other|same|existing|rest)[\w .-]{0,40}\]|(?<!\S)(?:\.\.\.|…)(?!\S)"
)
_PROMPT = re.compile(r"^(?:\$ |\(gdb\) |[!%](?=pip ))", re.M)
_WINDOWS_PATH = re.compile(r"(?:\.|[A-Z]:|build|\w*(?:venv|embeded))\\[\w.\\-]+")


class Unreadable(Exception):
    """The piece of a command whose effect depends on more than its words."""


@dataclass(frozen=True)
class Word:
    text: str  # without quotes; a variable stays as `$NAME`, and a command's output as `$()`
    variables: tuple[str, ...] = ()
    commands: tuple["Pipeline", ...] = ()

    def __add__(self, other: "Word") -> "Word":
        return Word(self.text + other.text, self.variables + other.variables, self.commands + other.commands)


@dataclass
class Call:
    words: list[Word] = field(default_factory=list)
    assignments: list[tuple[str, Word]] = field(default_factory=list)
    reads: list[Word] = field(default_factory=list)
    writes: list[Word] = field(default_factory=list)
    document: str | None = None  # a here-document

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def parts(self) -> list[Word]:
        return [*(value for _, value in self.assignments), *self.words, *self.reads, *self.writes]

    def __str__(self) -> str:
        return " ".join([*(f"{name}={value.text}" for name, value in self.assignments), *self.texts])


Pipeline = list[Call]


@dataclass(frozen=True)
class Script:
    pipelines: list[Pipeline]
    comments: list[str]


def read_script(command: str) -> Script:
    """Raises `Unreadable`."""
    text = _BLANK.sub(lambda blank: blank[0] if "/dev/" in blank[0] else PLACEHOLDER, _PROMPT.sub("", command))
    # The shell joins the halves of a word around an escaped line end, and the parser does not.
    if joined := re.search(r"\S*[^\s\\]\\\r?\n\S+", text):
        raise Unreadable(joined[0])
    root = Parser(_BASH).parse(text.encode(errors="replace") + b"\n").root_node
    if root.has_error:
        raise Unreadable(command)
    return Script(list(_pipelines(root)), [_text(node)[1:] for node in _walk(root) if node.type == "comment"])


def _pipelines(node: Node) -> Iterator[Pipeline]:
    match node.type:
        case "program" | "list" | "subshell" | "command_substitution":
            for child in node.named_children:
                yield from _pipelines(child)
        case "pipeline":
            stages = [list(_pipelines(child)) for child in node.named_children if child.type != "comment"]
            joined: Pipeline = []
            for stage in stages:  # The parser takes `a && b > c | d` for `(a && b > c) | d`.
                for pipeline in stage[:-1]:
                    yield joined + pipeline
                    joined = []
                joined += stage[-1] if stage else []
            yield joined
        case "redirected_statement":
            body = node.child_by_field_name("body")
            *earlier, last = list(_pipelines(body)) if body else [[Call()]]
            for child in node.named_children:
                if child != body:
                    _add(last[-1], child)
            yield from (*earlier, last)
        case "command" | "declaration_command" | "unset_command" | "variable_assignments":
            call = Call([Word(_text(node.children[0]))] if not node.children[0].is_named else [])
            for child in node.named_children:
                _add(call, child)
            yield [call]
        case "variable_assignment":
            _add(call := Call(), node)
            yield [call]
        case "comment":
            pass
        case _:
            raise Unreadable(_text(node))


def _add(call: Call, node: Node) -> None:
    match node.type:
        case "variable_assignment":
            name, value = node.children[0], node.child_by_field_name("value")
            if name.type != "variable_name":
                raise Unreadable(_text(node))
            call.assignments.append((_text(name), _word(value) if value else Word("")))
        case "file_redirect":
            operator = next(child.type for child in node.children if not child.is_named)
            targets = [_word(child) for child in node.children_by_field_name("destination")]
            if targets and not (operator == ">&" and targets[0].text in ("1", "2")):
                (call.reads if operator == "<" else call.writes).append(targets[0])
            call.words += targets[1:]
        case "heredoc_redirect":
            kinds = [child.type for child in node.named_children]
            if kinds != ["heredoc_start", "heredoc_body", "heredoc_end"]:
                raise Unreadable(_text(node))
            start, call.document = map(_text, node.named_children[:2])
            if start[0] not in "'\"" and set(call.document) & set("$`\\"):
                raise Unreadable(call.document)
        case "comment":
            pass
        case _:
            call.words.append(_word(node))


def _word(node: Node) -> Word:
    text = _text(node).lstrip(" ")
    match node.type:
        case "command_name" | "concatenation":
            if re.search(r"\{[^{}]*(?:,|\.\.)[^{}]*\}", "".join(_text(n) for n in node.children if n.type == "word")):
                raise Unreadable(text)
            return sum(map(_word, node.children), Word(""))
        case "word" | "number" | "variable_name" | "==" | "=" if not (node.named_children or "\n" in text):
            return Word(text.replace("\\", "/") if _WINDOWS_PATH.fullmatch(text) else re.sub(r"\\(.)", r"\1", text))
        case "raw_string":
            return Word(text[1:-1])
        case "string":
            return _string(node)
        case "simple_expansion" | "expansion" if name := re.fullmatch(r"\$(\w+|\?)|\$\{(\w+)\}", text):
            return Word(f"${name[1] or name[2]}", (name[1] or name[2],))
        case "command_substitution" if text.startswith("$("):
            return Word("$()", commands=tuple(_pipelines(node)))
    raise Unreadable(text)


def _string(node: Node) -> Word:
    """The parser leaves line ends and some spaces out of a string's children, so its own text is cut up."""
    source, word, start = node.text or b"", Word(""), 1
    for child in node.named_children:
        if child.type != "string_content":
            lead = len(_text(child)) - len(_text(child).lstrip())
            word += _literal(source[start : child.start_byte - node.start_byte + lead]) + _word(child)
            start = child.end_byte - node.start_byte
    return word + _literal(source[start:-1])


def _literal(source: bytes) -> Word:
    text = source.decode(errors="replace")
    if re.search(r"`|\$[({\w]", re.sub(r"\\.", "", text)):
        raise Unreadable(text)
    return Word(re.sub(r'\\([$`"\\])|\\\n', r"\1", text))


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _walk(child)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
