"""What the App asks of GitHub. `setup` registers exactly this, and `check` compares an App with it."""

from typing import Any

from yarl import URL

from knowledge.base import UserError

HASTENING = ("push", "release")  # without these events, a project is brought up to date by the next catch-up


def permissions(*, probes: bool) -> dict[str, str]:
    needed = {
        "metadata": "read",  # who may give commands
        "contents": "read",  # the repository's settings, its own fixes and its code
        "issues": "write",
        "discussions": "write",
        "pull_requests": "read",  # which one closed an issue, in a private repository
    }
    return needed | ({"actions": "write"} if probes else {})


def events(*, probes: bool) -> list[str]:
    """Besides those about installations, which every App gets."""
    needed = ["issues", "issue_comment", "discussion", "discussion_comment", "repository", *HASTENING]
    return needed + (["workflow_run"] if probes else [])


def manifest(service_url: str, name: str, *, probes: bool, public: bool) -> dict[str, Any]:
    home = _home(service_url)
    return {
        "name": name,
        "description": "Diagnoses CUDA, cuDNN, cuBLAS and NCCL failures in issues and Discussions.",
        "url": home,
        "hook_attributes": {"url": f"{home}/webhook"},
        "public": public,
        "default_permissions": permissions(probes=probes),
        "default_events": events(probes=probes),
    }


def _home(service_url: str) -> str:
    mistake = UserError(f"{service_url} is not an address like https://triage.example.org.")
    try:
        url = URL(service_url.strip())
    except ValueError:
        raise mistake from None
    if url.scheme not in ("http", "https") or not url.host or url.query_string or url.fragment:
        raise mistake
    return str(url).rstrip("/").removesuffix("/webhook")
