"""GitHub Actions, with a self-hosted runner that carries out a workflow file's own steps.

actions = Actions.of(github)
actions.tells_run_id = False                    # answer a dispatch with 204, as Enterprise Server does
actions.variables["PROBE_INDEXES"] = "..."      # the `vars` context
run = actions.wait_for_run()                    # stays queued until the test acts
run.execute(labels={"self-hosted", "h100"}, env={...})       # blocks; or else:
run.finish("failure"); run.finish(artifacts={"name": b"zip"})
github.deliver(run.event())
"""

import io
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from aiohttp import web

from tests.fake_github.routing import Refusal, route
from tests.fake_github.state import next_id, now

_EXPRESSION = re.compile(r"\$\{\{ (?:fromJSON\()?(inputs|vars)\.(\w+)\)? \}\}")


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


@dataclass
class Actions:
    github: object
    tells_run_id: bool = True
    variables: dict = field(default_factory=dict)
    runs: list = field(default_factory=list)

    @classmethod
    def of(cls, github):
        return github.extras.setdefault("actions", cls(github))

    def wait_for_run(self, place=0):
        return self.github.wait_for(lambda: self.runs[place:])[0]


@dataclass
class Run:
    repo: object
    workflow: dict
    inputs: dict
    id: int = field(default_factory=next_id)
    status: str = "queued"
    conclusion: str | None = None
    artifacts: dict = field(default_factory=dict)  # id: (name, zip)
    log: str = ""
    trigger: str = "workflow_dispatch"
    file: str = ""
    actor: str = "maintainer"
    from_fork: bool = False
    at: object = field(default_factory=now)

    def fill(self, text):
        contexts = {"inputs": self.inputs, "vars": Actions.of(self.repo.github).variables}
        filled = _EXPRESSION.sub(lambda match: contexts[match[1]].get(match[2], ""), text)
        assert "${{" not in _EXPRESSION.sub("", text), f"the fake cannot evaluate {text}"
        return filled

    def shape(self):
        ours = {"id": self.id, "status": self.status, "conclusion": self.conclusion, "event": self.trigger}
        ours |= {"path": f".github/workflows/{self.file}", "actor": {"login": self.actor}}
        ours |= {"updated_at": self.at.isoformat()}
        title = self.fill(self.workflow.get("run-name", self.workflow["name"]))
        return ours | {"display_title": title, "html_url": f"{self.repo.url}/actions/runs/{self.id}"}

    def event(self):
        return self.repo.github.event("workflow_run", "completed", self.repo, workflow_run=self.shape())

    def finish(self, conclusion="success", artifacts=None):
        self.artifacts |= {next_id(): artifact for artifact in (artifacts or {}).items()}
        self.conclusion, self.status = conclusion, "completed"

    def execute(self, labels, env=None):
        (job,) = self.workflow["jobs"].values()
        assert set(json.loads(self.fill(job["runs-on"]))) <= set(labels), "this runner would not be given the job"
        self.status = "in_progress"
        with tempfile.TemporaryDirectory() as folder:
            succeeded = all(self._step(step, Path(folder), {**os.environ, **(env or {})}) for step in job["steps"])
        self.finish("success" if succeeded else "failure")

    def _step(self, step, workspace, env):
        action, options = step.get("uses", "").partition("@")[0], step.get("with", {})
        if action == "actions/checkout":
            for name, text in self.repo.files.items():
                (workspace / name).parent.mkdir(parents=True, exist_ok=True)
                (workspace / name).write_text(text)
            return True
        if action == "actions/upload-artifact":
            path = workspace / options["path"]
            if path.exists():
                self.artifacts[next_id()] = options["name"], zipped(path.name, path.read_bytes())
            return path.exists()
        env |= {name: self.fill(value) for name, value in step.get("env", {}).items()}
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        command = ["bash", "-e", "-c", self.fill(step["run"])]
        done = subprocess.run(command, cwd=workspace, env=env, capture_output=True, text=True)
        self.log += done.stdout + done.stderr
        return done.returncode == 0


def _runs(call):
    return [run for run in list(Actions.of(call.github).runs) if run.repo is call.repo]


def _run(call):
    for run in _runs(call):
        if run.id == int(call.path["run_id"]):
            return run
    raise Refusal(404, "Not Found")


@route("actions.create_workflow_dispatch", needs="actions:write")
def dispatch(call):
    actions, text = Actions.of(call.github), call.repo.files.get(f".github/workflows/{call.path['workflow_id']}")
    if text is None:
        raise Refusal(404, "Not Found")
    workflow = yaml.safe_load(text)
    declared = workflow[True]["workflow_dispatch"]["inputs"]  # YAML 1.1 reads `on` as true
    if call.body["ref"] != call.repo.default_branch or call.body["inputs"].keys() != declared.keys():
        raise Refusal(422, "Unexpected ref or inputs")
    actions.runs.append(run := Run(call.repo, workflow, call.body["inputs"], file=call.path["workflow_id"]))
    if actions.tells_run_id and call.body.get("return_run_details"):
        api_url = f"{call.repo.api_url}/actions/runs/{run.id}"
        # As a response, since githubkit has a model for the 204 only.
        return web.json_response({"workflow_run_id": run.id, "run_url": api_url, "html_url": run.shape()["html_url"]})
    return None


@route("actions.list_workflow_runs", needs="actions:read")
def list_runs(call):
    runs = [run.shape() for run in reversed(_runs(call)) if run.file == call.path["workflow_id"]]
    return {"total_count": len(runs), "workflow_runs": call.page(runs)}


@route("actions.get_workflow_run", needs="actions:read")
def get_run(call):
    return _run(call).shape()


@route("actions.cancel_workflow_run", needs="actions:write", status=202)
def cancel_run(call):
    if _run(call).status == "completed":
        raise Refusal(409, "Cannot cancel a workflow run that is completed.")
    _run(call).finish("cancelled")
    return {}


@route("actions.list_workflow_run_artifacts", needs="actions:read")
def list_artifacts(call):
    listed = [
        {"id": number, "name": name, "size_in_bytes": len(content)}
        for number, (name, content) in _run(call).artifacts.items()
        if call.query.get("name", name) == name
    ]
    return {"total_count": len(listed), "artifacts": listed}


@route("actions.list_artifacts_for_repo", needs="actions:read")
def list_all_artifacts(call):
    listed = [
        {
            "id": number,
            "name": name,
            "created_at": run.at.isoformat(),
            "workflow_run": {"id": run.id, "head_repository_id": 0 if run.from_fork else run.repo.id},
        }
        for run in _runs(call)
        for number, (name, _) in run.artifacts.items()
        if call.query.get("name", name) == name
    ]
    return {"total_count": len(listed), "artifacts": call.page(sorted(listed, key=lambda one: -one["id"]))}


@route("actions.download_artifact", needs="actions:read")
def download_artifact(call):
    stored = {number: content for run in _runs(call) for number, (_, content) in run.artifacts.items()}
    return call.github.redirect_to_storage(stored[int(call.path["artifact_id"])])
