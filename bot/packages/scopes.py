"""What the syntax tree of one module or class binds, and what it may bind in ways that cannot be read."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Imported:
    module: str  # with its leading dots
    name: str | None = None  # None for the module itself


Binding = Imported | ast.AST


def parse(source: str | bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None


def strings(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        for part in ast.walk(node):
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                yield part.value


def last_name(node: ast.AST) -> str:
    """`c` of `a.b.c`, `a.b.c(...)` or `a.b.c[...]`."""
    match node:
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return ""


class Scope:
    def __init__(self, body: list[ast.stmt]) -> None:
        self.body = body
        self.bindings: defaultdict[str, list[Binding]] = defaultdict(list)
        self.stars: list[str] = []
        self.statements: list[ast.stmt] = []  # the simple ones, from every branch
        self._for_checkers: list[ast.stmt] = []
        self._read(body)
        self.replaced = any(isinstance(one, ast.Assign) and _is_own_module(one.targets[0]) for one in self.statements)
        if self.lazy:  # What a lazy module shows to type checkers is what it loads on demand.
            self._read(self._for_checkers[:])

    @property
    def lazy(self) -> bool:
        return self.replaced or "__getattr__" in self.bindings

    @cached_property
    def table(self) -> dict[str, Imported]:
        """A lazy module's names: `{"module": ["Name"]}`, however it is filled, or `{"Name": ".module:Name"}`."""
        table = {}
        for key, value in self._entries() if self.lazy else ():
            if isinstance(value, ast.Constant) and isinstance(value.value, str):
                module, colon, name = value.value.partition(":")
                if colon and name.isidentifier():
                    table[key] = Imported(module, name)
            elif not any(isinstance(part, ast.comprehension) for part in ast.walk(value)):
                for name in strings([value]):
                    table.setdefault(name, Imported("." + key.lstrip("."), name))
        return table

    @cached_property
    def words(self) -> frozenset[str]:
        """The names that are spelt out in strings, deleted or declared global: code may do anything with those."""
        words = {text.rpartition(".")[2] for text in strings(self.body)}
        for node in self._nodes:
            if isinstance(node, ast.Global):
                words.update(node.names)
        return frozenset(words)

    @cached_property
    def deleted(self) -> frozenset[str]:
        return frozenset(
            last_name(name) for one in self.statements if isinstance(one, ast.Delete) for name in one.targets
        )

    @cached_property
    def open(self) -> bool:
        """Whether a module may have names that its source does not spell out."""
        lookups = [one for one in self.bindings.get("__getattr__", ()) if isinstance(one, Function)]
        if self.lazy and not (all(map(self._answers_listed_names, lookups)) if lookups else self.table or self.stars):
            return True
        harmless = {id(node) for lookup in lookups for node in ast.walk(lookup)}
        harmless |= {id(n.value) for n in self._nodes if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Load)}
        calls = (node for node in self._nodes if isinstance(node, ast.Call) and id(node) not in harmless)
        at_top = (node for one in self.statements for node in ast.walk(one) if isinstance(node, ast.Call))
        return any(last_name(call) == "globals" for call in calls) or any(
            last_name(call) in ("exec", "setattr", "locals", "vars") or "__name__" in map(last_name, call.args)
            for call in at_top
            if not (self.lazy and last_name(call) not in ("exec", "locals")) and "logger" not in last_name(call).lower()
        )

    def exports(self, name: str) -> bool | None:
        """Whether `import *` takes a name that the module has."""
        lists = [one for one in self.statements if "__all__" in map(last_name, ast.walk(one))]
        if not lists:
            return not name.startswith("_")
        if name in strings(lists):
            return True
        literal = all(isinstance(one, ast.Assign) and isinstance(one.value, ast.List | ast.Tuple) for one in lists)
        return False if literal and not any(isinstance(n, ast.Starred) for n in ast.walk(lists[0])) else None

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return [node for statement in self.body for node in ast.walk(statement)]

    def _answers_listed_names(self, lookup: Function) -> bool:
        """Whether `__getattr__` returns only under `if name == "x"` or `if name in A_LITERAL`."""

        def listed(test: ast.expr) -> bool:
            match test:
                case ast.Compare(ops=[ast.Eq() | ast.In()], comparators=[other]):
                    values = self.bindings.get(other.id, [other]) if isinstance(other, ast.Name) else [other]
                    return all(isinstance(v, ast.Constant | ast.Dict | ast.Set | ast.List | ast.Tuple) for v in values)
            return False

        def closed(statement: ast.stmt) -> bool:
            if isinstance(statement, ast.If) and listed(statement.test):
                return all(map(closed, statement.orelse))
            return not any(isinstance(node, ast.Return) for node in ast.walk(statement))

        return all(map(closed, lookup.body))

    def _entries(self) -> Iterator[tuple[str, ast.expr]]:
        for statement in self.statements:
            for node in ast.walk(statement):
                match node:
                    case ast.Dict(keys=keys, values=values):
                        for key, value in zip(keys, values, strict=True):
                            if isinstance(key, ast.Constant) and isinstance(key.value, str):
                                yield key.value, value
                    case (
                        ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value=str(module)))], value=names)
                        | ast.AugAssign(target=ast.Subscript(slice=ast.Constant(value=str(module))), value=names)
                        | ast.Call(
                            func=ast.Attribute(value=ast.Subscript(slice=ast.Constant(value=str(module)))), args=[names]
                        )
                    ):
                        yield module, names

    def _read(self, body: Iterable[ast.AST]) -> None:
        for node in body:
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    self.bindings[node.name].append(node)
                case ast.Import(names=names):
                    for alias in names:
                        module = alias.name if alias.asname else alias.name.partition(".")[0]
                        self.bindings[alias.asname or module].append(Imported(module))
                case ast.ImportFrom(names=names):
                    module = "." * node.level + (node.module or "")
                    for alias in names:
                        if alias.name == "*":
                            self.stars.append(module)
                        else:
                            self.bindings[alias.asname or alias.name].append(Imported(module, alias.name))
                case ast.If(test=test) if last_name(test) == "TYPE_CHECKING":
                    self._for_checkers += node.body
                    self._read(node.orelse)
                case ast.stmt() if not (hasattr(node, "body") or isinstance(node, ast.Match)):
                    self.statements.append(node)
                    value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
                    self._bind(node, value or node)
                case ast.expr() | ast.withitem():
                    self._bind(node, node)
                case _:
                    self._read(ast.iter_child_nodes(node))

    def _bind(self, node: ast.AST, value: ast.AST) -> None:
        local = {id(n) for one in ast.walk(node) if isinstance(one, ast.comprehension) for n in ast.walk(one.target)}
        for part in ast.walk(node):
            if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store) and id(part) not in local:
                self.bindings[part.id].append(value)


def _is_own_module(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and (last_name(node), last_name(node.slice)) == ("modules", "__name__")
