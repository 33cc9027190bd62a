"""Keeps the bot's side of a thread up to date.

`observe` reads a thread and what was already done in it into a `Situation`, and `briefing` takes that to the pipeline
if need be. The pure `plan` turns both into `effects`, which `execute` brings about. `Reconciler` joins these.
"""

from bot.conversation.reconciler import Reconciler

__all__ = ["Reconciler"]
