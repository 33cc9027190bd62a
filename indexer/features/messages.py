"""The error messages that a report is about, in a form that two reports of one error share."""

import re
from dataclasses import dataclass
from enum import IntEnum

from indexer.features import terms
from knowledge.reading.crash.lists import among
from knowledge.reading.crash.sightings import MESSAGE_CHARS
from knowledge.report import Crash

MOST_WORDS = 14  # a message's own words come first; hints and lists of values follow
LEAST_WORDS = 4  # fewer, with no name among them, are in any log by chance
SENTENCE = 6  # words; with no name in it, a shorter message is said by many programs
MOST_CHARS = 600  # of a line

_CLASS = re.compile(
    r"^\W*(?:(?:[\w.]*(?:Error|Exception)(?:\(\w+\))?|(?:fatal )?error|ERROR)(?:: *|$)(?:\[Errno \d+\] )?)+"
)
# Where the advice, or the list of what would have been right, begins.
_REST = re.compile(r"(?<=\w\w|\w['\")\]])[.;]\s+(?=[A-Z(]|did you)|\s\[-W|\s\(/|\s\([A-Z]:\\|\\n")
# And where a title goes on in its author's words.
_CIRCUMSTANCE = re.compile(r" (?:when|while|after|during|with|using|on|since|[-|]) ", re.I)
_VALUES = re.compile(r"(?<![^\s'\"`(])[^\s'\"`(]*[/\\]|\b(?=[a-f]*+\d)[\da-f]{8,}+\b|\b\d\w*+|(?<=_)\d++\b")
_WORD = re.compile(r"[^\W\d]\w*", re.ASCII)
_IDENTIFIER = re.compile(r"[^\W_]_+[^\W_]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|^_|^[A-Z][a-z]+\d")
_QUOTED = re.compile(r"['\"`‘]([\w.]+)['\"`’]")
_ASSERTED = re.compile(
    r"(?:ASSERT\w* ?\(|ASSERT: \S+ |[Aa]ssertion [`'\"]|(?:Assertion|Check) failed: )(.+?)(?:. failed|$)"
)
# People leave the exception's class out of a title. These are how Python itself words a wrong name.
WRONG_NAME = re.compile(
    r"(?<!\S)\S+ (?:object )?has no attribute \S+|cannot import name \S+(?: from \S+)?|No module named \S+"
    r"|(?<!\S)\S+ got (?:an unexpected keyword|multiple values for) argument \S+|name \S+ is not defined"
    r"|(?<!\S)\S+ missing \d+ required \S+ arguments?: \S+|undefined symbol: \S+",
    re.I,
)
_NOT_DECLARED = re.compile(
    r"undeclared|implicit declaration|undefined reference|not declared|no member named|no matching function"
    r"|referenced before assignment"
)
_FAILURE = re.compile(r"error|exception|fail|fatal|assert|cannot|can't|could not|unable to|invalid|^E: ", re.I)
# Names that any program's errors have: the language's, the frameworks' basic types, units, and the macros that assert.
ANY_NAME = re.compile(
    r"none(?:type)?|str|b?float\d*|int\d*|bool|list|dict|tuple|set|bytes|object|type|function|method|module|\w*tensor"
    r"|ndarray|numpy|torch|pytorch|tensorflow|python\d*|self|__\w+__|forward|cuda|rocm|cpu|gpu|shape|size|dtype|device"
    r"|get|name|half|[kmgt]ib|\w*(?:assert|check|error|exception)|\w|to|model|text|data|items|keys|append|utf"
    r"|(?:cuda|cublas|cudnn|hip|nccl|ggml)_(?:error|status|assert)\w*"
)
# What the language, the frameworks and the GPU's libraries say of mistakes of every kind, whatever names they fill in.
ANY_MISTAKE = re.compile(
    r"(?-i:_ERROR_|_STATUS_|[a-z](?:Error|Status)[A-Z])|\b(?:CUDA|HIP|ROCm|NCCL|cuDNN) error|re-initialize CUDA"
    r"|index out of (?:range|bounds)|out of bounds for|values to unpack|unpack non-iterable|unhashable type"
    r"|is not (?:iterable|subscriptable|callable)|unsupported operand|not supported between|argument must be"
    r"|invalid literal|indices must be|recursion depth|positional arguments? but|codec can't|can(?:'t|not) pickle"
    r"|expecting value|division by zero|too many open files|Fatal Python error|::unwrap\(\)"
    r"|size of tensor|size mismatch|sizes of tensors|shapes? (?:cannot|must|mismatch)|incompatible shapes"
    r"|same device|is invalid for input|expected (?:scalar type|object of|dtype)|same dtype|should be the same"
    r"|be broadcast|view size is not|does not require grad|inplace operation|in loading state_dict"
    r"|convert \S+ (?:\w+ ){0,3}tensor to|srcSelectDimSize|t < n_classes|probability tensor contains"
    r"|returned (?:non-zero|error) exit|(?:failed|unable) to load (?:the )?model"
    r"|object (?:is not|does not|cannot|of type)|segmentation fault|core dumped|exit (?:code|status)"
    r"|internal server error|unhandled (?:system|cuda) error|\bnot (?:been |yet )?initiali[sz]ed"
    # A check that a number is sane fails for whatever spoilt the number earlier.
    r"|(?:assert|check failed).{0,80}(?:[<>]=? ?0(?:\.0*f?)?(?![\w.])|is_?(?:nan|inf|finite))",
    re.I,
)


class Telling(IntEnum):
    """How far a message's words narrow down its cause."""

    COMMONPLACE = 0  # it has many causes, so only the place where it was raised ties two reports
    WORDS = 1  # a program's own sentence, or a plain word that it quotes
    NAME = 2  # it quotes an identifier, which was filled in for this failure, or has several
    MISSING_NAME = 3  # it says that an identifier does not exist, which leaves little room for a second cause


@dataclass(frozen=True)
class Message:
    words: tuple[str, ...]  # in lower case, without values, folders or the exception's class
    telling: Telling

    @property
    def terms(self) -> list[str]:
        """Keywords that any case with it has. A numbered name, such as layer_7, is stored with its number."""
        return [term for word in self.words if not word.endswith("_") for term in terms.words(word)[:1]]

    def is_in(self, text: str) -> bool:
        phrase, longest = f" {' '.join(self.words)} ", max(self.words, key=len)
        lines = (_around(line, longest) for line in text.lower().split("\n") if longest in line)
        return any(phrase in f" {' '.join(_words(line))} " for line in lines)


def read_message(text: str) -> Message | None:
    """None for one that says too little, passes on another failure, or tells of the machine or the job's size."""
    if any(among(name, text) for name in ("wrappers", "circumstantial", "delayed")):
        return None
    said = _REST.split(_CLASS.sub("", text), maxsplit=1)[0]
    words = _words(said)[:MOST_WORDS]
    quoted = {word for name in _QUOTED.findall(said) for word in _words(name)}
    names = {word for word in words if word in quoted or _IDENTIFIER.search(word)}
    names = {name for name in names if not ANY_NAME.fullmatch(name.lower())}
    if not names and len(words) < LEAST_WORDS:
        return None
    return Message(tuple(word.lower() for word in words), _telling(said, len(words), names, quoted))


def _telling(said: str, length: int, names: set[str], quoted: set[str]) -> Telling:
    asserted = _ASSERTED.search(said)
    if ANY_MISTAKE.search(said) or said.isidentifier() or (asserted and among("commonplace", asserted[1])):
        return Telling.COMMONPLACE
    identifiers = set(filter(_IDENTIFIER.search, names))
    if identifiers and (WRONG_NAME.search(said) or _NOT_DECLARED.search(said)):
        return Telling.MISSING_NAME
    if (identifiers & quoted or len(identifiers) > 1) and length > 1:  # a bare key does not say what lacks it
        return Telling.NAME
    return Telling.WORDS if names or length >= SENTENCE else Telling.COMMONPLACE


def is_cut(crash: Crash) -> bool:
    """Whether its message runs past what is kept. What tells two such errors apart is often at their end."""
    return len(crash.message) >= MESSAGE_CHARS - 1 and not WRONG_NAME.search(crash.message)


def messages_of(title: str, text: str, crash: Crash | None) -> list[Message]:
    """Its crash's, and the one that its title quotes."""
    said = [crash.message] if crash and not is_cut(crash) else []
    if named := WRONG_NAME.search(title):
        said.append(named[0])
    elif line := _quoted_line(title, text):
        said.append(line)
    elif crash and crash.message in title:
        said.append(_CIRCUMSTANCE.split(crash.message)[0])
    return list({message.words: message for message in map(read_message, said) if message}.values())


def _quoted_line(title: str, text: str) -> str | None:
    """The first line of failure that has a run of the title's words, from there on."""
    heading = _words(title.lower())
    runs = {tuple(heading[at : at + LEAST_WORDS]) for at in range(len(heading) - LEAST_WORDS + 1)}
    for line in filter(_FAILURE.search, (line[:MOST_CHARS] for line in text.split("\n"))) if runs else ():
        found = list(_WORD.finditer(_VALUES.sub(lambda value: " " * len(value[0]), line)))
        words = [word[0].lower() for word in found]
        for at, word in enumerate(found):
            if tuple(words[at : at + LEAST_WORDS]) in runs:
                general = ANY_MISTAKE.search(line)  # which a title may leave out: "CUDA error: "
                start = min(word.start(), general.start()) if general else word.start()
                return line[line.rfind(" ", 0, start) + 1 :]
    return None


def _around(line: str, word: str) -> str:
    """A whole log may be pasted on one line."""
    at = line.index(word)
    return line[max(0, at - MOST_CHARS) : at + MOST_CHARS]


def _words(text: str) -> list[str]:
    return _WORD.findall(_VALUES.sub(" ", text))
