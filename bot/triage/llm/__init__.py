"""Asks the operator's language model. Its libraries take seconds to import, so only asking imports them."""

from bot.triage.llm.consultant import Consultant, Ledger, for_visitors

__all__ = ["Consultant", "Ledger", "for_visitors"]
