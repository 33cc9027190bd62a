"""The Prometheus metrics of one server. No label names a repository, since `/metrics` needs no token."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from bot.state.journal import Entry
from bot.triage.answer import Consultation

# From a quiet acknowledgement up to GitHub's deadline.
_ACKNOWLEDGE_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
# From a job that only reads, up to one that waits out a rate limit.
_JOB_BUCKETS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.deliveries = Counter(
            "gpu_triage_deliveries", "Webhook deliveries, by outcome.", ["outcome"], registry=registry
        )
        self.acknowledge_seconds = Histogram(
            "gpu_triage_acknowledge_seconds",
            "Time to answer a delivery.",
            buckets=_ACKNOWLEDGE_BUCKETS,
            registry=registry,
        )
        self.queue_depth = Gauge(
            "gpu_triage_queue_depth", "Unfinished jobs of all replicas, by state.", ["state"], registry=registry
        )
        self.failed_jobs = Gauge("gpu_triage_failed_jobs", "Jobs that have run out of tries.", registry=registry)
        self.jobs = Counter(
            "gpu_triage_jobs", "Tries of jobs, by kind and outcome.", ["kind", "outcome"], registry=registry
        )
        self.job_latency_seconds = Histogram(
            "gpu_triage_job_latency_seconds",
            "Time from accepting a job to finishing it, with waits and retries.",
            ["kind"],
            buckets=_JOB_BUCKETS,
            registry=registry,
        )
        self.replies = Counter("gpu_triage_replies", "Replies, by action.", ["action"], registry=registry)
        self.silences = Counter("gpu_triage_silences", "Silences, by reason.", ["reason"], registry=registry)
        self.model_tokens = Counter(
            "gpu_triage_model_tokens", "Tokens that the language model used.", registry=registry
        )
        self.model_answers = Counter(
            "gpu_triage_model_answers", "Questions to the language model, by outcome.", ["outcome"], registry=registry
        )

    def count_consultation(self, consultation: Consultation) -> None:
        self.model_tokens.inc(consultation.tokens)
        outcome = "fault" if consultation.fault else "failed-check" if consultation.failures else "answered"
        self.model_answers.labels(outcome).inc()

    def count(self, entry: Entry) -> None:
        if entry.action == "silent":
            self.silences.labels(entry.reason).inc()
        else:
            self.replies.labels(entry.action).inc()
