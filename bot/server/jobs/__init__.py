"""Durable work. `events` turns a delivery into one of the `kinds`, `queue` stores it, and `worker` runs it."""

from bot.server.jobs.queue import FailedJob, Jobs

__all__ = ["FailedJob", "Jobs"]
