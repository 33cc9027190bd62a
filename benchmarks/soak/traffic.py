"""What people do on the fake GitHub, the deliveries that it causes, and what the bot owes them for it."""

import random
from collections import Counter

from tests.bot.server.reports import BODY, TITLE, solved_issue
from tests.fake_github.fake import FakeGitHub
from tests.fake_github.state import Comment, Repo, Thread
from tests.fake_github.webhooks import Delivery

SECRET = "xylograph"  # a word that only the private repository holds
CAP = 3  # the capped repository's automatic replies an hour
OWNERS = ("north", "south", "east")

# In a hundred deliveries. A repeat has the GUID of an earlier delivery, and an echo is the bot's own comment.
MIX = {"failure": 4, "wish": 2, "command": 3, "same-here": 26, "edit": 35, "repeat": 20, "echo": 10}


class Traffic:
    def __init__(self, github: FakeGitHub, chance: random.Random) -> None:
        self._github, self._chance = github, chance
        self.secret = self._repository("north/secret", private=True)
        self.public = [self._repository(f"{owner}/{name}") for owner in OWNERS for name in ("engine", "kernels")]
        self.capped = self._repository("south/capped", settings=f"hourly_cap = {CAP}")
        self.failures: list[Thread] = []  # each is owed one diagnosis, within its repository's cap
        self.wishes: list[Thread] = []  # each is owed one answer for each command, and nothing else
        self.commands: list[Comment] = []
        self.counts: Counter[str] = Counter()
        self._sent: list[Delivery] = []

    def _repository(self, name: str, *, private: bool = False, settings: str = "") -> Repo:
        # A catch-up would hide a lost job, so GitHub lists no thread as changed.
        repo = self._github.repo(name, private=private, has_issues=False, has_discussions=False)
        repo.files[".github/gpu-triage.toml"] = f'also_search = ["north/secret"]\n{settings}'
        return repo

    def solved_cases(self) -> list[Delivery]:
        """One in each repository. The private one's is the very failure that the others report."""
        cases = [solved_issue(repo, "The tokeniser deadlocks") for repo in self.public]
        cases.append(hidden := solved_issue(self.secret, TITLE, f"Install the {SECRET} wheel: `pip install {SECRET}`."))
        hidden.body = BODY
        return [self._github.event("issues", "closed", case) for case in cases]

    def next(self) -> Delivery:
        (kind,) = self._chance.choices(list(MIX), list(MIX.values()))
        if not (self.failures and self.wishes):
            kind = "wish" if self.failures else "failure"
        self.counts[kind] += 1
        delivery: Delivery = getattr(self, f"_{kind.replace('-', '_')}")()
        self._sent = [*self._sent[-200:], delivery]
        return delivery

    def _failure(self) -> Delivery:
        body = BODY
        if self._chance.random() < 0.25:  # the error is only in a log, as PowerShell saves it
            log = self._github.attach("train.log", BODY.replace("\n", "\r\n").encode("utf-16"))
            body = f"Training stops at the first step. The log: [train.log]({log})"
        title = TITLE if body == BODY else "Training stops"
        return self._open(self.failures, [*self.public, self.secret, self.capped], title, body)

    def _wish(self) -> Delivery:
        return self._open(self.wishes, self.public, "[Feature request] A dark theme", "Please add one.")

    def _open(self, threads: list[Thread], repos: list[Repo], title: str, body: str) -> Delivery:
        kind = self._chance.choice(["issue"] * 5 + ["discussion"])
        threads.append(thread := self._chance.choice(repos).issue(title, body, kind=kind))
        return self._github.event(*(("issues", "opened") if kind == "issue" else ("discussion", "created")), thread)

    def _command(self) -> Delivery:
        self.commands.append(command := self._chance.choice(self.wishes[-20:]).comment("/diagnose help"))
        return self._commented(command)

    def _same_here(self) -> Delivery:
        """Each from a new person. One thread draws a crowd."""
        thread = self.failures[0] if self._chance.random() < 0.05 else self._recent()
        return self._commented(thread.comment("Same here.", author=f"bystander-{self.counts['same-here']}"))

    def _edit(self) -> Delivery:
        thread = self._recent()
        return self._github.event("issues" if thread.kind == "issue" else "discussion", "edited", thread)

    def _repeat(self) -> Delivery:
        return self._chance.choice(self._sent)

    def _echo(self) -> Delivery:
        thread = self._recent()
        posted = self._github.APP_LOGIN, None, None
        return self._commented(Comment(thread=thread, **thread.repo.post("A reply.", *posted)))

    def _recent(self) -> Thread:
        """Mostly a new one, so that a thread's events come while it is being answered."""
        threads = self._chance.choice([self.failures, self.failures, self.wishes])
        return self._chance.choice(threads[-self._chance.choice([1, 5, 50]) :])

    def _commented(self, comment: Comment) -> Delivery:
        return self._github.event(f"{comment.thread.kind}_comment", "created", comment)
