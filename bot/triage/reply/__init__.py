"""Turns a diagnosis and similar cases into the Markdown of a GitHub comment."""

from bot.triage.reply.cases import render_similar
from bot.triage.reply.render import render_reply

__all__ = ["render_reply", "render_similar"]
