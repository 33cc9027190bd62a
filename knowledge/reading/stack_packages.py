"""The versions of CUDA, ROCm and the frameworks, in the lists and commands of installers and the names of wheels."""

from collections.abc import Iterator

from knowledge.reading.page import DOTTED, VERSION, Mention, Page, Rule, Trust

_KEYS: dict[str, tuple[str, str | None]] = {
    **dict.fromkeys(["torch", "pytorch", "pytorch-gpu"], ("torch", None)),
    **dict.fromkeys(
        ["tensorflow", "tensorflow-gpu", "tensorflow-cpu", "tensorflow-rocm", "tf-nightly", "tf-nightly-gpu"],
        ("tensorflow", None),
    ),
    **dict.fromkeys(["cudnn", "nvidia-cudnn", "libcudnn"], ("cudnn", None)),
    **dict.fromkeys(["nccl", "nvidia-nccl", "libnccl"], ("nccl", None)),
    **dict.fromkeys(["cudatoolkit", "cuda-cudart", "nvidia-cuda-runtime"], ("cuda", "runtime")),
    **dict.fromkeys(["cuda-toolkit", "cuda-nvcc", "nvidia-cuda-toolkit"], ("cuda", "toolkit")),
    **dict.fromkeys(["rocm-core", "rocm-libs", "rocm-dev", "rocm-hip-runtime", "rocm-sdk-core"], ("rocm", None)),
    "pytorch-cuda": ("cuda", "build"),
    "python": ("python", None),
    "jax": ("jax", None),
}
_NAMES = "|".join(name.replace("-", "[-_]") for name in sorted(_KEYS, key=len, reverse=True))
_WORDS = "torch|tensorflow|tf-nightly|tf_nightly|cud|rocm|nccl|python|jax"
_LISTED = Rule(
    _WORDS,
    rf"(?:^[ \t-]{{0,8}}|\[(?:pip3?|conda)\] |^ii  |(?=nvidia-))(?P<name>{_NAMES})(?:[-_]cu\d\d|(?<=cudnn)\d"
    r"|(?<=nccl)2)?"
    r"(?:==?|: (?=\d)(?<=cu\d\d: )| {2,80}+|\t| \(| (?=\S++ ++(?:pypi|py\d|h[\da-f]{7}"
    rf"|<pip>)))(?P<version>{DOTTED})",
)
_PINNED = Rule(_WORDS, rf"(?<![\w.-])(?P<name>{_NAMES})(?:-cu\d\d|\[[\w,-]{{1,20}}\])?==?(?P<version>{DOTTED})")
_WHEEL = Rule(
    ".whl",
    rf"(?<![\w.-])(?P<name>{_NAMES})(?:_cu\d\d)?-(?P<version>{DOTTED})[\w.+%]{{0,40}}+-(?:cp|py)",
)
_RULES = [
    Rule(
        "+cu|%2bcu",
        r"(?:(?<![\w-])(?:py)?torch|version__)[^\n+%,;a-df-hj-mp-qtuw-z]{0,40}+(?:\+|%2b)(?P<cuda__build>cu\d{2,3})\b",
    ),
    Rule("+cu|%2bcu", r"\d(?:\+|%2b)(?P<cuda__build>cu\d{2,3})", Trust.HINT),
    Rule("/cu1|/cu9", r"whl/(?:nightly/|test/)?(?P<cuda__build>cu\d{2,3})\b", Trust.HINT),
    Rule("_cuda", rf"py3[\d.]{{1,4}}_cuda(?P<cuda__build>{DOTTED})_cudnn(?P<cudnn>{VERSION})", Trust.PROSE),
    Rule("+cuda", r"jaxlib[^\n+]{0,30}\+(?P<cuda__build>cuda\d{2,3})", Trust.HINT),
    # NVIDIA's installers, and the packages of Linux distributions
    Rule(
        "cudnn-", rf"cudnn-(?P<ignored>{DOTTED})-(?:linux|windows|osx)[\w-]{{0,20}}-v(?P<cudnn>{VERSION})", Trust.PROSE
    ),
    Rule("cudnn-", rf"cudnn-(?:linux|windows|local-repo)-\w{{3,12}}-(?P<cudnn>{DOTTED})", Trust.PROSE),
    Rule("cuda_", rf"(?<![\w-])cuda_(?P<cuda__toolkit>{DOTTED})_(?:{DOTTED}_)?(?:win|linux)", Trust.PROSE),
    Rule("cuda-", r"(?<![\w-])cuda-(?:toolkit-|repo-\w{3,12}-)?(?P<cuda__toolkit>\d{1,2}-\d)\b", Trust.HINT),
    Rule("nvidia-linux-", rf"nvidia-linux-\w{{3,8}}-(?P<driver>{DOTTED})", Trust.PROSE),
    Rule(
        "nvidia",
        r"nvidia(?:-(?:driver|utils|dkms|open|compute|kernel))?(?:-\d{3}[\w:/,-]{0,50}+)?:? ++(?:\d:)?"
        rf"(?P<driver>{DOTTED})-\d",
        Trust.STATED,
    ),
    Rule(
        "cuda", rf"^(?:\w{{1,12}}/)?cuda(?: & [\w-]{{1,20}}){{0,3}}:? ++(?P<cuda__toolkit>{DOTTED})-\d\b", Trust.STATED
    ),
    # AMD's wheels, installer and repository, and the packages of Linux distributions
    Rule("+rocm|%2brocm", rf"\d(?:\+|%2b)rocm(?P<rocm__build>{DOTTED})", Trust.HINT),
    Rule("/rocm", rf"whl/(?:nightly/|test/)?rocm(?P<rocm__build>{DOTTED})", Trust.HINT),
    Rule("amdgpu-install", r"amdgpu-install[_-](?P<rocm>\d{1,2}\.\d{1,2}\.\d{5,6})", Trust.PROSE),
    Rule("repo.radeon.com", rf"radeon\.com/(?:rocm/\w{{3,9}}|amdgpu(?:-install)?)/(?P<rocm>{DOTTED})", Trust.HINT),
    Rule(
        "rocm-",
        r"\brocm-(?:core|libs|dev|hip-runtime|hip-sdk|opencl(?:-runtime)?)(?:/\S{1,40} |:amd64 ++|[ -] *+)"
        r"(?P<rocm>[3-9]\.\d{1,2}\.\d)(?=[.-]\d)",
        Trust.STATED,
    ),
    Rule("jax-cuda|jax_cuda", r"(?<![\w/-])jax[-_](?P<cuda__build>cuda\d\d)[-_]plugin", Trust.HINT),
    Rule("jax[cuda", r"jax\[(?P<cuda__build>cuda\d\d)", Trust.HINT),
    Rule("-cp3|-cp27", r"-cp(?P<python>3\d{1,2}|27)-(?:cp|none)", Trust.HINT),
]
_INSTALLED = Rule("successfully installed", rf" (?P<name>{_NAMES})(?:-cu\d\d)?-(?P<version>{DOTTED})")
_SATISFIED = Rule(
    "already satisfied",
    rf"satisfied: (?P<name>{_NAMES})(?:-cu\d\d)?(?:[<>=~][^ ]{{1,40}})? in [^\n]{{1,300}} \((?P<version>{DOTTED})",
)
_SHOWN = Rule("name: ", rf"name: (?P<name>{_NAMES})\s{{1,4}}version: (?P<version>{DOTTED})", below=1)
_NAME_AND_VERSION = {
    _LISTED: Trust.TOOL,
    _SHOWN: Trust.TOOL,
    _INSTALLED: Trust.STATED,
    _SATISFIED: Trust.STATED,
    _PINNED: Trust.PROSE,
    _WHEEL: Trust.HINT,
}


def read(page: Page) -> Iterator[Mention]:
    for rule, trust in _NAME_AND_VERSION.items():
        for match in page.matches(rule):
            key, kind = _KEYS[match["name"].replace("_", "-")]
            yield Mention(key, match["version"], *match.span("version"), trust, kind)
    yield from page.read(_RULES)
