"""Reports whose diagnosis rests on one fix file of their own, so that it does not move with the catalogue."""

import json
from datetime import UTC, datetime, timedelta

from bot.conversation.config import PATH
from bot.state.marker import unstamp
from bot.triage.decide import Circumstances
from bot.triage.pipeline import Options, triage
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue

FIX = """
title = "Stale fused kernels"
summary = "the fused kernels were built for another driver"
decided_by = ["driver"]

[[symptoms]]
says = ["fused kernel fault"]
weight = 5

[[clues]]
says = ["cache is stale"]
weight = 5

[[steps]]
text = "Rebuild them."
command = "make kernels"
"""
TITLE = "Training stops at the first step"
VAGUE = "It ends with:\n\n```\nfused kernel fault in attention\n```"  # a possible cause, and a question
DRIVER = "NVIDIA driver version: 550.54.15"  # answers the question
DECISIVE = "The log also says that the cache is stale."  # makes the cause likely
CLEAR = f"{VAGUE}\n\n{DECISIVE}"
UNRELATED = "The sidebar overlaps the footer on my phone."


def configure(repo, **keys):
    keys = {"mode": "auto", "fixes": "fixes", **keys}
    repo.files[PATH] = "\n".join(f"{key} = {_toml(value)}" for key, value in keys.items() if value is not None)


def _toml(value):
    return json.dumps(value, separators=(", ", " = "))


def reply_to(body, *follow_ups, title=TITLE, asked=False, **options):
    """The whole comment that a report deserves when no other thread is like it."""
    catalogue = Catalogue.builtin().extended({"stale-kernels.toml": FIX})
    thread = Thread(title=title, body=body, repository="example/project")
    options = Options(catalogue=catalogue, circumstances=Circumstances(asked=asked), **options)
    return triage(thread, options=options, follow_ups=follow_ups).reply.strip()


def said(thread):
    """The bot's comments, as people see them."""
    return [unstamp(comment.body) for comment in thread.bot_comments]


def ago(**time):
    return datetime.now(UTC).replace(microsecond=0) - timedelta(**time)
