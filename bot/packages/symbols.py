"""Whether a wheel has a module, name, attribute or argument, by following its syntax trees."""

import ast
import builtins
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from bot.packages.models import Presence, Symbol
from bot.packages.scopes import Binding, Function, Imported, Scope, last_name, parse, strings

EDITION = 1  # of these rules; raising it sets aside the answers that were kept
MAX_MODULES = 60
MAX_STARS = 12  # Of more `import *` than this, only those are followed whose files hold the name.

_EMPTY_BASES = {"object", "ABC", "Generic", "Protocol"}
# Decorators that, by their names, change neither the arguments nor the attributes of what they wrap.
_PLAIN_DECORATOR = re.compile(
    "method$|doc|deprecat|cache|^wraps|grad$|inference_mode|^requires|overload|override|^final|valid|contextmanager"
    "|export|dataclass|^experimental|^register"
)


class Wheel(Protocol):
    files: frozenset[str]

    def read(self, path: str) -> bytes | None: ...

    def mentioning(self, word: str) -> frozenset[str] | None:
        """The source files that hold a word, or None if the wheel is too large to search."""


@dataclass(frozen=True)
class _Rest:
    """What is still to be found inside the thing at hand."""

    names: tuple[str, ...]
    argument: str | None

    def after(self, *names: str) -> "_Rest":
        return _Rest((*names, *self.names), self.argument)

    @property
    def inside(self) -> "_Rest":
        return _Rest(self.names[1:], self.argument)

    def __bool__(self) -> bool:
        return bool(self.names or self.argument)


def look_for(wheel: Wheel, symbol: Symbol) -> Presence:
    try:
        return _Reader(wheel).in_module(symbol.module, _Rest(symbol.names, symbol.argument))
    except RecursionError:
        return "unsure"


def _any(answers: Iterable[Presence]) -> Presence:
    """Of several places, any of which may supply the symbol."""
    seen = set()
    for answer in answers:
        if answer == "has":
            return answer
        seen.add(answer)
    return "unsure" if "unsure" in seen else "inherits" if "inherits" in seen else "lacks"


def _doubted(answer: Presence, doubt: Callable[[], object]) -> Presence:
    return "unsure" if answer in ("lacks", "inherits") and doubt() else answer


class _Reader:
    def __init__(self, wheel: Wheel) -> None:
        self._wheel = wheel
        self._scopes: dict[str, Scope | None] = {}
        self._following: set[tuple[str, _Rest]] = set()

    def in_module(self, module: str, rest: _Rest) -> Presence:
        if module not in self._modules:
            return self._missing_module(module)
        if not rest.names:
            return "unsure" if rest else "has"
        submodule = f"{module}.{rest.names[0]}"
        if (module, rest) in self._following:  # `from . import x`, or two modules that take all of each other's names
            return self.in_module(submodule, rest.inside) if submodule in self._modules else "lacks"
        self._following.add((module, rest))
        try:
            return self._name(module, rest)
        finally:
            self._following.remove((module, rest))

    def _name(self, module: str, rest: _Rest) -> Presence:
        name, scope = rest.names[0], self._scope(module)
        submodule = f"{module}.{name}"
        if submodule in self._modules and not (rest.inside and scope and name in scope.bindings):
            return self.in_module(submodule, rest.inside)
        if scope is None or name in scope.deleted:
            return "unsure"
        bindings = [scope.table[name]] if name in scope.table else []
        if bindings := [*scope.bindings.get(name, ()), *bindings]:
            if not (rest.inside or scope.lazy):
                return "has"
            return _any(self._in_binding(module, binding, rest.inside) for binding in bindings)
        doubt = False
        for source in self._stars(module, scope, name):
            starred = self._starred(source, name)
            if starred == "has":
                return self.in_module(source, rest)
            doubt |= starred == "unsure"
        return "unsure" if doubt or name in scope.words or scope.open else "lacks"

    def _stars(self, module: str, scope: Scope, name: str) -> Iterable[str]:
        sources = [self._absolute(module, source) for source in scope.stars]
        if len(sources) <= MAX_STARS:
            yield from sources
            return
        alike = [one for one in sources if _squeezed(name).startswith(_squeezed(one.rpartition(".")[2]))]
        yield from sorted(alike, key=len, reverse=True)[:1]
        paths = self._wheel.mentioning(name)
        for source in sources:
            stem = source.replace(".", "/")
            readable = paths is not None and (self._modules.get(source) or "").endswith(".py")
            if not readable or any(path.startswith((f"{stem}/", f"{stem}.")) for path in paths or ()):
                yield source

    def _starred(self, module: str, name: str) -> Presence:
        if module not in self._modules and module.partition(".")[0] in self._modules:
            return "lacks"  # a line for type checkers that outlived its module
        answer, scope = self.in_module(module, _Rest((name,), None)), self._scope(module)
        if answer != "has" or scope is None:
            return answer
        exported = scope.exports(name)
        return "has" if exported else "unsure" if exported is None else "lacks"

    def _in_binding(self, module: str, binding: Binding, rest: _Rest) -> Presence:
        match binding:
            case Imported(module=source, name=name):
                source = self._absolute(module, source)
                if not rest and source.partition(".")[0] not in self._modules:
                    return "has"
                return self.in_module(source, rest.after(name) if name else rest)
            case _ if not rest:
                return "has"
            case ast.ClassDef():
                return self._in_class(module, binding, rest)
            case ast.FunctionDef() | ast.AsyncFunctionDef() if rest.argument and not rest.names:
                return _argument(binding, rest.argument)
            case ast.Name() | ast.Attribute() if path := _path(binding):
                return _doubted(self.in_module(module, rest.after(*path)), lambda: len(path) > 1)
        return "unsure"

    def _in_class(self, module: str, node: ast.ClassDef, rest: _Rest) -> Presence:
        rest = rest if rest.names else rest.after("__init__")
        name, scope = rest.names[0], Scope(node.body)
        if name in scope.bindings:
            return _any(self._in_binding(module, binding, rest.inside) for binding in scope.bindings[name])
        parts = list(ast.walk(node))
        if any(isinstance(n, ast.Attribute) and n.attr == name and isinstance(n.ctx, ast.Store) for n in parts):
            return "unsure" if rest.inside else "has"
        is_dataclass = "dataclass" in map(last_name, node.decorator_list)
        if name == "__init__" and is_dataclass:
            fields = (last_name(one.target) for one in scope.statements if isinstance(one, ast.AnnAssign))
            if rest.argument in (None, *fields):
                return "has"
        inherited = _any(self._in_base(module, base, rest) for base in node.bases)
        hooks = {"__new__"} if name == "__init__" else {"__getattr__"}
        return _doubted(
            inherited,
            lambda: (
                hooks & scope.bindings.keys()
                or not _plain(node.decorator_list)
                or any(last_name(keyword.value) != "ABCMeta" for keyword in node.keywords)
                or (not rest.argument and (name in scope.words or any(map(_sets_attributes, parts))))
            ),
        )

    def _in_base(self, module: str, base: ast.expr, rest: _Rest) -> Presence:
        path, scope = _path(base.value if isinstance(base, ast.Subscript) else base), self._scope(module)
        if not (path and scope):
            return "unsure"
        if path[-1] in _EMPTY_BASES:
            return "has" if not rest.inside and hasattr(object, rest.names[0]) else "lacks"
        bindings = scope.bindings.get(path[0], ())
        sources = [self._absolute(module, one.module) for one in bindings if isinstance(one, Imported)]
        if any(source.partition(".")[0] not in self._modules for source in sources):
            return "inherits"
        return "inherits" if not bindings and hasattr(builtins, path[0]) else self.in_module(module, rest.after(*path))

    def _missing_module(self, module: str) -> Presence:
        """A module that has no file may still be made by a package above it."""
        parts = module.split(".")
        depth = next(depth for depth in range(len(parts)) if ".".join(parts[: depth + 1]) not in self._modules)
        if depth == 0:
            return "unsure"
        for above in (".".join(parts[:end]) for end in range(1, depth + 1)):
            scope = self._scope(above)
            if scope is None or "__path__" in scope.bindings or self._modules[above] is None:
                return "unsure"
            code = [node for statement in scope.body for node in ast.walk(statement)]
            if any(isinstance(node, ast.Attribute) and node.attr == "meta_path" for node in code):
                return "unsure"
            if any(map(_registers_module, code)) and parts[depth] in scope.words | scope.bindings.keys():
                return "unsure"
        return "lacks"

    def _absolute(self, module: str, source: str) -> str:
        level = len(source) - len(source.lstrip("."))
        if not level:
            return source
        parts = module.split(".")
        is_package = (self._modules[module] or "/__init__.py").endswith("/__init__.py")
        return ".".join(filter(None, [*parts[: max(0, len(parts) - level + is_package)], source[level:]]))

    def _scope(self, module: str) -> Scope | None:
        """None for a module that is compiled, too large, or not in this Python's syntax."""
        if module not in self._scopes and len(self._scopes) < MAX_MODULES:
            path = self._modules.get(module)
            source = self._wheel.read(path) if path and path.endswith(".py") else None
            tree = None if source is None else parse(source)
            self._scopes[module] = Scope(tree.body) if tree else None
        return self._scopes.get(module)

    @cached_property
    def _modules(self) -> dict[str, str | None]:
        """Each module's file. A folder with no `__init__.py` has none: other wheels may add to it."""
        modules: dict[str, str | None] = {}
        for path in sorted(self._wheel.files, key=lambda path: (path.endswith("/__init__.py"), path.endswith(".py"))):
            if path.endswith((".py", ".so", ".pyd", ".pyc")):
                *folders, file = path.split("/")
                for end in range(len(folders)):
                    modules.setdefault(".".join(folders[: end + 1]), None)
                stem = file.partition(".")[0]
                modules[".".join(folders if stem == "__init__" else [*folders, stem])] = path
        return modules


def _argument(function: Function, argument: str) -> Presence:
    if argument in (one.arg for one in (*function.args.args, *function.args.kwonlyargs)):
        return "has"
    renamed = (one for one in function.decorator_list if "deprecat" in last_name(one))
    if argument in strings(renamed):
        return "has"
    named = argument in strings(function.decorator_list)
    return "unsure" if function.args.kwarg or named or not _plain(function.decorator_list) else "lacks"


def _plain(decorators: list[ast.expr]) -> bool:
    return all(_PLAIN_DECORATOR.search(last_name(one)) for one in decorators)


def _sets_attributes(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="setattr"), args=[ast.Name(id="self" | "cls"), *_]):
            return True
        case ast.Attribute(attr="update", value=ast.Attribute(attr="__dict__")):
            return True
    return False


def _registers_module(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(value=ast.Attribute(attr="modules"), ctx=ast.Store(), slice=key):
            return last_name(key) != "__name__"
        case ast.Attribute(attr="update" | "setdefault", value=ast.Attribute(attr="modules")):
            return True
    return False


def _path(node: ast.expr) -> tuple[str, ...]:
    """The parts of `a.b.c`, and none of any other expression."""
    if isinstance(node, ast.Attribute):
        return (*start, node.attr) if (start := _path(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def _squeezed(name: str) -> str:
    return name.lower().replace("_", "")
