import json
import shutil

from typer.testing import CliRunner

from bot.cli import app
from tests.bot.conversation.reports import CLEAR, TITLE, said


class Runner:
    """Runs the command as the workflow does: on a copy of the cache, which only some runs save."""

    def __init__(self, github, folder):
        self.github, self.cache, self.work = github, folder / "cache", folder / "run"
        self.cache.mkdir()

    def env(self, event, payload):
        shutil.rmtree(self.work, ignore_errors=True)
        shutil.copytree(self.cache, self.work / "data")
        (self.work / "event.json").write_text(json.dumps(payload))
        env = self.github.env(token=None) | {"GPU_TRIAGE_DATA": str(self.work / "data")}
        return env | {
            "GITHUB_API_URL": env["GPU_TRIAGE_GITHUB_API_URL"],
            "GITHUB_TOKEN": self.github.ACTIONS_TOKEN,
            "GITHUB_REPOSITORY": "example/project",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(self.work / "event.json"),
            "GITHUB_OUTPUT": str(self.work / "outputs"),
            "GITHUB_STEP_SUMMARY": str(self.work / "summary.md"),
        }

    def run(self, event, payload, *words, save=False):
        result = CliRunner().invoke(app, ["action", *words], env=self.env(event, payload), catch_exceptions=False)
        assert (result.exit_code, result.stdout) == (0, "")
        if save:
            self.evict()
            shutil.copytree(self.work / "data", self.cache, dirs_exist_ok=True)
        return self.summary

    @property
    def summary(self):
        return (self.work / "summary.md").read_text().strip()

    @property
    def asked_for_a_refresh(self):
        return (self.work / "outputs").exists() and (self.work / "outputs").read_text() == "refresh=true\n"

    def event(self, name, action, subject, **how):
        return self.run(name, self.github.event(name, action, subject, app=False).payload, **how)

    def refresh(self, *words):
        return self.run("schedule", {"schedule": "23 */6 * * *"}, *words, save=True)

    def evict(self):
        shutil.rmtree(self.cache)
        self.cache.mkdir()

    def similar(self, repo):
        issue = repo.issue(TITLE, CLEAR)
        self.event("issue_comment", "created", issue.comment("/diagnose similar"))
        issue.delete()
        return said(issue)[0]
