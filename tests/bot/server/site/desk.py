"""A maintainer's hands on the desk, and drafts and feedback to put on it."""

from datetime import UTC, datetime, timedelta

from bot.state.drafts import Draft, Drafts, Workings
from bot.state.feedback import Feedback
from bot.state.journal import Entry
from bot.state.marker import Marker

ONE = "/maintainers/drafts/example/project/1"


class Maintainer:
    def __init__(self, site):
        self.site, self.cookie = site, site.sign_in()

    def read(self, path=ONE, **query):
        return self.site.get(path, self.cookie, **query)

    def follow(self, link):
        """A link or a redirect of ours, which starts at the site's top."""
        return self.read("/" + link.lstrip("./").partition("#")[0])

    def form(self, path=ONE):
        fields = self.read(path).page.all("input")
        return {field["name"]: field["value"] for field in fields if field.get("type") == "hidden"}

    def decide(self, decision, form=None, path=ONE, **more):
        return self.site.submit(path, self.cookie, **(form or self.form(path)) | more, decision=decision)


def about(number, repository="example/project"):
    return {"repository": repository, "number": number, "url": f"https://github.com/{repository}/issues/{number}"}


def entry(number, action, repository="example/project", **more):
    return Entry(**about(number, repository) | {"title": f"Thread {number}.", "automatic": True} | more, action=action)


def hold(journal, number, *, reason="review", text=None, workings=None, **marker):
    """Leaves a draft as the bot does. A lower number is newer, and so earlier in the queue."""
    marker = Marker(kind="diagnosis", **{"cause": "out-of-memory", "fix": "out-of-memory"} | marker)
    draft = Draft(
        **about(number),
        at=datetime.now(UTC) - timedelta(minutes=number),
        private=False,
        title=f"Thread {number}.",
        reason=reason,
        basis="",
        text=text or f"Reply {number}.",
        marker=marker,
        workings=workings or Workings(report=f"Report {number}."),
    )
    named = {"cause": marker.cause, "fix": marker.fix, **marker.provenance}
    journal.record(entry(number, "drafted", at=draft.at, reason=reason, reply=draft.text, **named))
    Drafts(journal.engine).keep(draft)
    return draft


def judged(numbers, **fields):
    usual = {"at": datetime.now(UTC), "private": False, "fix": "arch-not-built", "confidence": "high"}
    return [Feedback(**about(number) | usual | fields) for number in numbers]
