"""Settings of `gpu-triage serve`: the webhook, jobs and logs."""

from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr

from bot.settings.base import CoreSettings


class ServiceSettings(CoreSettings):
    webhook_secret: SecretStr | None = Field(
        None, description="The secret that GitHub signs deliveries with. Unset, the webhook refuses everything."
    )
    # Jobs mostly wait for GitHub, which allows 100 requests at once.
    workers: int = Field(8, ge=1, le=100, description="How many jobs one server runs at once.")
    # With the next default, a job rides out half an hour of faults.
    job_attempts: int = Field(8, ge=1, le=100, description="How often a job is tried before it is listed as failed.")
    job_retry_seconds: float = Field(
        2, gt=0, description="The wait before a job's second try; it triples with each try, up to an hour."
    )
    # GitHub redelivers for 3 days, and a delivery is recognised as a repeat only while its job is kept.
    job_retention_days: float = Field(7, gt=0, description="How long finished jobs are kept.")
    # Three requests or so a repository each time, out of 5,000 an hour.
    catch_up_seconds: float = Field(
        900, gt=0, description="How often GitHub is asked for missed changes, besides once at every start."
    )
    # One request for each hundred threads and comments.
    recheck_hours: float = Field(
        6, gt=0, description="How often every stored thread and comment is asked after, besides once at every start."
    )
    backfill: bool = Field(True, description="Whether a repository's history is indexed when the App is installed.")
    # systemd waits 90 s before it kills, and Kubernetes 30 s.
    drain_seconds: float = Field(20, ge=0, description="How long running jobs may take to finish after SIGTERM.")
    # GitHub ends a request after 10 s, so by then a comment that the dead replica sent is visible or lost.
    takeover_seconds: float = Field(
        15, gt=0, description="How long a replica must have been dead before another takes over its jobs."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="The least level logged.")

    @property
    def jobs_file(self) -> Path:
        return self.data / "jobs.sqlite"

    @property
    def jobs_database(self) -> str:
        """The URL of the database that holds jobs. On SQLite it is a file apart, so indexing never delays intake."""
        return f"sqlite:///{self.jobs_file}" if self.database.startswith("sqlite") else self.database
