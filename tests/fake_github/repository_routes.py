"""Repositories, their files and their collaborators."""

import base64
import hashlib

from tests.fake_github import shapes
from tests.fake_github.routing import Refusal, route
from tests.fake_github.state import user

MAX_INLINE_FILE = 2**20


@route("repos.get", needs="metadata:read")
def get_repository(call):
    return shapes.repository(call.repo)


@route("repos.get_collaborator_permission_level", needs="metadata:read")
def get_permission(call):
    login = call.path["username"]
    if not call.caller.owns(call.repo):
        raise Refusal(403, "Must have push access to view collaborator permission.")
    if login == "ghost":
        raise Refusal(404, "ghost is not a user")
    role = call.repo.roles.get(login, "none" if call.repo.private else "read")
    permission = {"maintain": "write", "triage": "read"}.get(role, role)
    return {"permission": permission, "role_name": role, "user": user(login)}


@route("repos.list_collaborators", needs="metadata:read")
def list_collaborators(call):
    if not call.caller.owns(call.repo):
        raise Refusal(403, "Must have push access to view repository collaborators.")
    pushes = {login: role in ("admin", "maintain", "write") for login, role in call.repo.roles.items()}
    # GitHub does not say whether the filter takes in the roles above the one that it names, so here it does not.
    only = {"push": "write", "pull": "read"}.get(wanted := call.query.get("permission"), wanted)
    listed = [login for login, role in call.repo.roles.items() if only in (None, role)]
    return [user(login) | {"permissions": {"push": pushes[login]}} for login in call.page(listed)]


@route("repos.get_content", needs="contents:read")
def get_content(call):
    path, files = call.path["path"], dict(call.repo.files)
    if path in files:
        data = files[path].encode() if isinstance(files[path], str) else files[path]
        inline = len(data) <= MAX_INLINE_FILE
        content = base64.encodebytes(data).decode() if inline else ""
        return {"type": "file", "path": path, "encoding": "base64" if inline else "none", "content": content}
    names = sorted({name.removeprefix(f"{path}/").split("/")[0] for name in files if name.startswith(f"{path}/")})
    if not names:
        raise Refusal(404, "Not Found")
    return [
        {
            "type": "file" if f"{path}/{name}" in files else "dir",
            "name": name,
            "path": f"{path}/{name}",
            "sha": hashlib.sha1(repr(files.get(f"{path}/{name}")).encode()).hexdigest(),
        }
        for name in names
    ]
