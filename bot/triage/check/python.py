"""Python that a reporter is to run or paste: it may compute and print, and reach neither files, processes nor hosts."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator

from bot.packages import Symbol
from bot.packages.scopes import parse, strings
from bot.triage.check import links, names, paths
from bot.triage.check.grounds import Grounds
from bot.triage.check.shell import PLACEHOLDER
from bot.triage.check.tables import any_of, pattern, shown, table, words

_BLANK = re.compile(r"(?<![\w)\]])<[A-Za-z][\w ./-]{0,60}>|…")


def read_python(text: str) -> ast.Module | None:
    """Statements, or the keyword arguments of a call. `rm -rf /x` is valid Python too, but does nothing there."""
    text = _BLANK.sub(PLACEHOLDER, re.sub(r",\s*(?:\.\.\.|…)\s*(?=[,)])", "", text)).strip()
    if re.match(r"[A-Z_][A-Z\d_]*=", text):
        return None
    tree = parse(text) or parse(f"{text} ...") or (parse(f"_({text})") if re.match(r"\w+ ?=", text) else None)
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Expr(value=ast.Call() | ast.Await() | ast.Constant(value=builtins.Ellipsis)):
                pass
            case ast.Expr() | ast.AnnAssign():
                return None
    return tree if tree and tree.body else None


def program(source: str, grounds: Grounds) -> Iterator[str]:
    if (tree := parse(source)) is None:
        yield f"{shown(source)} is not valid Python."
    else:
        yield from snippet(tree, grounds)


def snippet(tree: ast.Module, grounds: Grounds) -> Iterator[str]:
    yield from _Reader(tree, grounds).failures()


class _Reader:
    def __init__(self, tree: ast.Module, grounds: Grounds) -> None:
        self._nodes = list(ast.walk(tree))
        self._grounds = grounds
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        self._imports = [pair for node in self._nodes for pair in _imported(node)]
        self._paths = dict(self._imports)

    def failures(self) -> Iterator[str]:
        for name, path in self._imports:
            yield from self._import(name, path)
        for node in self._nodes:
            match node:
                case ast.Name() | ast.Attribute() if not isinstance(self._parents[node], ast.Attribute):
                    yield from self._use(node)
                case ast.Call():
                    yield from self._call(node)
                case ast.Import(names=aliases):
                    for alias in aliases:
                        yield from self._words(alias.name.split(".")[1:])
                case ast.Assign(targets=[*_, ast.Name(id=name) | ast.Attribute(attr=name)], value=value):
                    yield from names.unsafe(f"{name}={ast.unparse(value)}")
                case ast.Dict(keys=keys, values=values):
                    for key, value in zip(keys, values, strict=True):
                        yield from names.unsafe(f"{next(strings([key or value]), '')}={ast.unparse(value)}")
                case ast.Constant(value=str(text)):
                    yield from self._string(text)
                case ast.Constant(value=bytes()) | ast.Match():
                    yield "Leave bytes and match statements out of the code."
                case ast.BinOp(op=ast.BitOr() | ast.BitAnd() | ast.RShift()):  # which a shell would obey
                    yield f"Write {shown(ast.unparse(node))} without that operator."
                case ast.BinOp(left=left, right=right) if any(strings([left])) and any(strings([right])):
                    yield f"Write {shown(ast.unparse(node))} as one string."

    def _import(self, name: str, path: str) -> Iterator[str]:
        root, _, inner = path.partition(".")
        if name == "*" or self._paths[name] != path:
            yield f"Import each name of {shown(root)} once, and by itself."
        elif root in sys.stdlib_module_names:
            if not any(one == path or one.startswith(f"{path}.") for one in words("python.standard")):
                yield from self._standard(path)
        elif not (self._grounds.knows_module(root) or root in words("python.namespaces")):
            yield f"{shown(root or path)} is neither the project, a requirement of it nor a well-known package."
        elif root in words("python.online"):
            if any(isinstance(node, ast.Call) and self._path(node.func)[:1] == [root] for node in self._nodes):
                yield _forbidden(root)
        elif inner:
            yield from self._words(inner.split("."))
            module, _, last = path.rpartition(".")
            yield from names.symbol(Symbol(module, (last,)), self._grounds)

    def _use(self, node: ast.Name | ast.Attribute) -> Iterator[str]:
        path = self._path(node)
        dotted, called = ".".join(path), getattr(self._parents[node], "func", None) is node
        if path[:2] == ["os", "environ"] or dotted == "os.getenv":
            yield from self._environment(node, dotted)
        elif path[0] in sys.stdlib_module_names and (path[1:] or path[0] in self._paths.values()):
            yield from self._standard(dotted)
        elif len(path) == 1:
            harmless = dotted in words("python.builtins") or (not called and dotted in words("python.variables"))
            is_builtin = hasattr(builtins, dotted) and not dotted.endswith(("Error", "Warning"))
            is_program = dotted in words("programs.risky") | words("programs.ruled")  # were it pasted into a shell
            if (is_builtin or is_program) and not harmless:
                yield _forbidden(dotted)
            elif called and not harmless:
                yield from self._words(path)
        elif path[0] in words("python.online") and path[1:] != ["__version__"]:
            yield _forbidden(dotted)
        else:
            yield from self._words(path if path[0].startswith("__") else path[1:])

    def _standard(self, path: str) -> Iterator[str]:
        parts = path.split(".")
        known = next((end for end in range(len(parts), 0, -1) if ".".join(parts[:end]) in words("python.standard")), 0)
        yield from self._words(parts[known:]) if known else [_forbidden(path)]

    def _words(self, parts: list[str]) -> Iterator[str]:
        yield from (_forbidden(part) for part in parts if any_of(table("python.forbidden")).fullmatch(part))

    def _environment(self, node: ast.expr, dotted: str) -> Iterator[str]:
        """One variable at a time, by its literal name: the whole environment holds secrets."""
        parent = self._parents[node]
        match dotted, parent, self._parents.get(parent):
            case (
                "os.environ",
                ast.Subscript(slice=ast.Constant(value=str(name)), ctx=ast.Store()),
                ast.Assign(value=ast.Constant(value=value)),
            ) | ("os.environ.setdefault", ast.Call(args=[ast.Constant(value=str(name)), ast.Constant(value=value)]), _):
                yield from names.variable(name, str(value), self._grounds)
            case ("os.environ", ast.Subscript(slice=ast.Constant(value=str(name)), ctx=ast.Load() | ast.Del()), _) | (
                "os.environ.get" | "os.environ.pop" | "os.getenv",
                ast.Call(args=[ast.Constant(value=str(name)), *_]),
                _,
            ) if not pattern("names.secret").search(name):
                pass
            case _:
                yield "Use os.environ only for one named variable that is no secret, and set it to a literal."

    def _call(self, node: ast.Call) -> Iterator[str]:
        path = self._path(node.func)
        if path[-1] in ("eval", "query") and (node.args or node.keywords):
            yield _forbidden(path[-1])
        for keyword in node.keywords:
            if keyword.arg is None:
                if not isinstance(keyword.value, ast.Name):
                    yield "Spell out the keyword arguments of each call."
                continue
            yield from names.unsafe(f"{keyword.arg}={ast.unparse(keyword.value)}")
            if path[0] and path[1:] and self._grounds.knows_module(path[0]):
                yield from names.symbol(Symbol(path[0], tuple(path[1:]), keyword.arg), self._grounds)
            elif (project := self._grounds.project) and project.import_names and path[0][:1].isupper() and not path[1:]:
                own = self._grounds.in_source(rf"^class {path[0]}\b", regex=True)
                yield from names.symbol(Symbol(project.import_names[0], (), keyword.arg), self._grounds) if own else ()

    def _string(self, text: str) -> Iterator[str]:
        yield from paths.mentioned(text)
        yield from links.addresses(text, self._grounds)
        if setting := re.fullmatch(r"([A-Z]+_[A-Z\d_]+)=(.*)", text):
            yield from names.harmless(setting[1], setting[2])
        yield from names.unsafe(text) if " " not in text else ()
        if pattern("paths.system").match(text) or re.search(r"\$\(|`|\S\n|__\w+__\.|\{\w*[.\[]", text):
            yield f"Leave the string {shown(text)} out of the code."

    def _path(self, node: ast.expr) -> list[str]:
        """`a.b.c` with its import undone. It begins with an empty word if it hangs on another expression."""
        if isinstance(node, ast.Attribute):
            return [*self._path(node.value), node.attr]
        return self._paths.get(node.id, node.id).split(".") if isinstance(node, ast.Name) else [""]


def _imported(node: ast.AST) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            root = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (root, root)
    elif isinstance(node, ast.ImportFrom):
        yield from ((one.asname or one.name, f"{'.' * node.level}{node.module}.{one.name}") for one in node.names)


def _forbidden(name: str) -> str:
    return f"{shown(name)} can reach files, processes, secrets or the network, so leave it out of the code."
