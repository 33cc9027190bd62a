"""How the job was started: environment variables, command-line flags and the project's own version."""

import re
from collections.abc import Iterator
from functools import lru_cache

from knowledge.reading.page import DOTTED, Mention, Page, Rule, Trust

_PREFIXES = (
    "cuda_|nccl_|pytorch_|torch_|tf_|xla_|jax_|nvidia_|vllm_|sglang_|ggml_|cudnn_|cublas_|gloo_|hip_|hsa_|triton_"
    "|rocr_|rocm_|roc_|rocblas_|rccl_|miopen_|amd_|amdgpu_|gpu_"
)
_WHOLE_NAMES = (
    "ld_library_path|ld_preload|master_addr|master_port|world_size|cudacxx|cudahostcxx|cmake_cuda_architectures"
)
_VARIABLE = Rule(
    f"{_PREFIXES}|{_WHOLE_NAMES}",
    rf"(?:(?<!\w)|(?<=-d))(?P<name>(?:{_PREFIXES})\w{{1,60}}+|{_WHOLE_NAMES})(?:['\"]\] ?= ?| ?=(?!=)"
    r"| set by environment to )"
    r"(?:\"(?P<double>[^\"\n]{0,300})\"|'(?P<single>[^'\n]{0,300})'|(?P<bare>[^\s`'\";)]{0,300}))",
)
_FLAG = Rule(
    "--| -tp| -ngl",
    r"(?<![^\s`])(?P<name>--[a-z][\w-]{1,50}+|-tp\b|-ngl\b)"
    r"(?:(?:=| {1,4}(?=[^\s\\|&>#-]))(?P<value>\"[^\"\n]{0,200}\"|'[^'\n]{0,200}'|[^\s`]{1,200}))?",
)
# The flags of installers and version checks say nothing about the job.
_OTHER_COMMAND = re.compile(r"\b(?:pip3?|conda|apt|apt-get|git|curl|wget|nvcc|gcc|nvidia-smi|bazel) ")
_FLAG_SETTINGS = ("--version", "--help")


def read(page: Page) -> Iterator[Mention]:
    for match in page.matches(_VARIABLE):
        name = page.text[slice(*match.span("name"))]
        if name.isupper() and match.lastgroup:
            value = page.text[slice(*match.span(match.lastgroup))].rstrip(".,")
            yield Mention("variable", value, *match.span(), Trust.STATED, name)
    for match in page.matches(_FLAG):
        if match["name"] not in _FLAG_SETTINGS and not _OTHER_COMMAND.search(page.before(match.start())):
            value = page.text[slice(*match.span("value"))].strip("\"'").rstrip(".,") if match["value"] else ""
            yield Mention("flag", value, *match.span(), Trust.STATED, match["name"].replace("_", "-"))


@lru_cache(maxsize=256)
def _version_rules(project: str | None) -> list[Rule]:
    version = rf"(?P<project_version>{DOTTED}(?:\.?(?:rc|post|dev|a|b)\d{{1,8}})?)"
    version += r"(?!\d| ?(?:m?s|[kmg]i?b)\b|%)"  # a time or a size
    rules = [
        Rule("version: ", r"^version: (?P<project_version>\d{3,6} \([\da-f]{7,12}\))"),  # llama.cpp and its forks
        Rule("build", r"^(?:\w{1,20}: )?build(?::| =) (?P<project_version>\d{3,6} \([\da-f]{7,12}\))"),
        Rule("version", rf"^[#* -]{{0,6}}version[*: ]{{0,6}}\s{{1,4}}v?{version}", Trust.HINT, below=2),
    ]
    if words := re.findall(r"[^\W_]+", (project or "").rpartition("/")[2].lower()):
        name = "[-_. ]?".join(words)
        filler = r"(?:[ \t:=*`'\"]++|\([^()\d\n]{0,40}\)|version|is|\.?__|[(-]|v(?=\d)|版本|(?<=version)\n\n){0,10}+"
        rules.append(Rule(words[-1], rf"(?<![\w/-]){name}{filler}{version}", Trust.STATED, below=2))
    return rules


def read_project_version(page: Page, project: str | None) -> Iterator[Mention]:
    return page.read(_version_rules(project))
