import pytest

from bot.packages import Symbol
from bot.packages.symbols import look_for

LAZY = """
import sys
from typing import TYPE_CHECKING
_import_structure = {"core": ["Trainer", "Stale"], "models": []}
try:
    pass
except ImportError:
    pass
else:
    _import_structure["models"].extend(["Config"])
    _import_structure["extras"] = ["helper"]
sys.modules[__name__] = _LazyModule(__name__, globals()["__file__"], _import_structure)
"""
CORE = """
import other
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from other import Hint
try:
    from other import fast
except ImportError:
    fast = None
FIRST, SECOND = [each for each in (1, 2)]
scratch = 1
del scratch
class Base:
    def save(self, path): ...
class Trainer(Base):
    @deprecate_kwarg("tokenizer", new_name="processor")
    def __init__(self, model, *, processor=None):
        self.model = model
    def train(self, **options): ...
    @rewrites_arguments
    def predict(self, data): ...
class Layer(other.Module): ...
class Bag:
    def __getattr__(self, name): ...
Coach = Trainer
"""
MODELS = """
from dataclasses import dataclass
@dataclass
class Common:
    seed: int = 0
@dataclass
class Config(Common):
    max_length: int = 1
"""
SHIM = """
def __getattr__(name):
    if name == "old":
        return 1
    raise AttributeError(name)
"""
FILES = {
    "kit/__init__.py": LAZY,
    "kit/core.py": CORE,
    "kit/models.py": MODELS,
    "kit/extras.py": "def helper(a): ...",
    "kit/_C.cpython-311-x86_64-linux-gnu.so": "",
    "kit/stars/__init__.py": "from .a import *\nfrom . import b",
    "kit/stars/a.py": "from . import *\n__all__ = ['shown']\ndef shown(x): ...\nhidden = 1",
    "kit/stars/b.py": "value = 1",
    "kit/foreign.py": "from other import *",
    "kit/made.py": "for name in 'ab':\n    globals()[name + '_op'] = 1",
    "kit/proxy.py": "def __getattr__(name):\n    return load(name)",
    "kit/shim.py": SHIM,
    "kit/attrs.py": "T = {'Coach': '.core:Trainer'}\ndef __getattr__(name):\n    if name in T:\n        return 1",
    "kit/broken.py": "print 'two'",
    "kit/aliases/__init__.py": "import sys\nsys.modules[__name__ + '.legacy'] = object()",
    "kit/zoo/__init__.py": "\n".join(f"from .m{number} import *" for number in range(90)),
    **{f"kit/zoo/m{number}.py": f"class Net{number}: ..." for number in range(90)},
    "shared/part/__init__.py": "",
}


class Wheel:
    files = frozenset(FILES)

    def read(self, path):
        return FILES[path].encode()

    def mentioning(self, word):
        return frozenset(path for path, source in FILES.items() if word in source)


ANSWERS = {
    "has": """kit.core kit._C kit:Trainer kit:Config kit:helper kit:stars kit.core:fast kit.core:SECOND kit:Trainer.save
        kit:Trainer.model kit:Trainer(processor) kit:Trainer(tokenizer) kit:Trainer.save(path) kit.core:Coach(model)
        kit:Config(max_length) kit:Config(seed) kit.stars:shown kit.stars:shown(x) kit.stars:b.value
        kit.attrs:Coach.train kit.zoo:Net77""",
    "lacks": """kit.gone kit.core.gone kit:Gone kit:Stale kit.core:Hint kit.core:each kit:Trainer.gone kit:Trainer(gone)
        kit:helper(gone) kit:Config(max_seq_length) kit.stars:hidden kit.stars:shown(y) kit.stars:gone kit.shim:gone
        kit.attrs:gone kit.aliases.gone kit.zoo:Gone""",
    "inherits": "kit.core:Layer.forward kit.core:Layer(bias)",
    "unsure": """kit._C:gemm kit.core:scratch kit:Trainer.train(any) kit:Trainer.predict(any) kit.core:Bag.any
        kit.core:fast(any) kit.foreign:any kit.made:a_op kit.proxy:any kit.shim:old kit.broken:any kit.aliases.legacy
        shared.another elsewhere.core""",
}


@pytest.mark.parametrize(("symbol", "answer"), [(one, key) for key, text in ANSWERS.items() for one in text.split()])
def test_a_symbol_is_followed_through_the_source_or_left_open(symbol, answer):
    assert look_for(Wheel(), Symbol.parse(symbol)) == answer


@pytest.mark.parametrize("text", ["", "../etc", "kit:", "kit:a b", "kit.a" * 40])
def test_what_is_no_symbol_is_refused(text):
    assert Symbol.parse(text) is None
