"""Turns an answer into the Markdown of a GitHub comment."""

from bot.triage.reply.cases import render_similar
from bot.triage.reply.render import render_reply

__all__ = ["render_reply", "render_similar"]
