"""The few facts worth asking for, each with a command for the reporter's system."""

from collections.abc import Iterable

from knowledge.catalogue.fixes import Topic
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis.results import Question
from knowledge.platforms import find_platform
from knowledge.platforms.builds import FRAMEWORKS

MAX_QUESTIONS = 2
SCREENSHOT = Question(fact="traceback", text="Could you paste the error as text? It cannot be read from a screenshot.")
_ANYWHERE: dict[Topic, str] = {
    "traceback": "Could you paste the whole error output as text, from its first line?",
    "reproducer": "Could you post the smallest script or command that shows the error?",
}
_TORCH_VERSIONS = 'python -c "import torch; print(torch.__version__, torch.version.{})"'
_STACK = "cuda|cudnn|cublas|nccl|gpu|hip|rocm"
_SCREENSHOT_TITLES = (
    f"{{{_STACK}|nvidia}}*{{error|crash~|exception|报错|错误|エラー}}",
    f"{{error|crash~|exception|报错}}*{{{_STACK}}}",
)
_SCREENSHOT_PROSE = (f"{{{_STACK}}}{{ |-related | related |}}{{error|exception|报错|错误}}",)


def choose(topics: Iterable[Topic], scene: Scene, environment_command: str | None) -> tuple[Question, ...]:
    """The first topics that the report leaves open. A project's own command replaces ours for the environment."""
    asked = (_question(topic, scene) for topic in topics if not _settled(topic, scene))
    distinct = {question.fact: question for question in asked if question}
    return tuple(
        question.model_copy(update={"command": environment_command})
        if environment_command and question.fact not in (*_ANYWHERE, "memory")
        else question
        for question in list(distinct.values())[:MAX_QUESTIONS]
    )


def only_in_screenshot(scene: Scene) -> bool:
    report, crash = scene.report, scene.report.crash
    only_titled = crash and crash.message in report.title and ":" not in crash.message  # such as "CUDA error at start"
    if "screenshot" not in report.details or scene.errors or "traceback" in scene.facts or (crash and not only_titled):
        return False
    return bool(scene.text.title.find(_SCREENSHOT_TITLES) or scene.text.opening.find(_SCREENSHOT_PROSE))


def _settled(topic: Topic, scene: Scene) -> bool:
    report, facts = scene.report, scene.facts
    stated = report.environment
    match topic:
        case "gpu" | "gfx":
            return "gpu" in stated or "gfx" in stated or "sm" in facts
        case "driver":
            return any(key in stated for key in ("driver", "driver_cuda", "rocm")) or "package.display-driver" in facts
        case "cuda" | "rocm":
            return "cuda" in stated or "rocm" in stated or "build_rocm" in facts
        case "cudnn" if facts.get("framework") == "torch" or "cudnn" not in scene.text.live.folded:
            return True  # it came with the wheel, or plays no part
        case "nccl" if "torch" in stated:
            return True
        case "framework":
            return facts.get("framework") in (None, *stated)
        case "memory":
            return "memory" in facts or "free_memory" in report.details or "probe.processes" in facts
        case "traceback":
            return "traceback" in facts or report.crash is not None
        case "reproducer":
            return "reproducer" in facts
        case _:
            return topic in stated


def _question(topic: Topic, scene: Scene) -> Question | None:
    if topic in _ANYWHERE:
        return Question(fact=topic, text=_ANYWHERE[topic])
    if not (platform := find_platform(scene.facts.get("platform"))):
        return None
    framework, system = scene.facts.get("framework", ""), scene.facts.get("os", "linux")
    packages = "pip list | findstr /i {}" if system == "windows" else "pip list | grep -i {}"
    on_cuda = platform.toolkit_key == "cuda"
    torch = _TORCH_VERSIONS.format("cuda" if on_cuda else "hip") if framework == "torch" else None
    match topic:
        case "gpu" | "gfx":
            return Question(fact="gpu", text="Which GPU is it?", command=platform.ask("gpu", system))
        case "driver":
            text, command = "Which driver version is installed?", platform.ask("driver", system)
        case "memory":
            text = "How much GPU memory is in use just before you start the program?"
            command = platform.ask("memory", system)
        case "cuda" | "rocm":
            text = f"Which {platform.toolkit_title} version do you use?"
            command = torch if torch and "building" not in scene.facts else platform.ask("toolkit", system)
            return Question(fact=platform.toolkit_key, text=text, command=command)
        case "cudnn" if on_cuda:
            text, command = "Which cuDNN version is installed?", packages.format("cudnn")
            command += "; where.exe cudnn*.dll" if system == "windows" else "; ldconfig -p | grep libcudnn"
        case "nccl" if on_cuda:
            text = "Which NCCL version is installed?"
            command = 'python -c "import torch; print(torch.cuda.nccl.version())"' if torch else packages.format("nccl")
        case "framework":
            text = f"Which {FRAMEWORKS[framework]} version is installed?"
            return Question(fact=framework, text=text, command=torch or packages.format(framework))
        case "os":
            text, command = "Which operating system is it?", 'python -c "import platform; print(platform.platform())"'
        case _:
            return None
    return Question(fact=topic, text=text, command=command)
