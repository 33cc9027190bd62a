from knowledge.diagnosis import diagnose
from knowledge.reading import read_report


def diagnosed(text, project=None, **options):
    """Diagnose a report whose first line is its title."""
    title, _, body = text.strip().partition("\n")
    return diagnose(read_report(title, body, project=project), **options)


def ids(diagnosis):
    return [cause.id for cause in diagnosis.causes]


def named(diagnosis):
    return [cause.id for cause in diagnosis.shown]


def posted(diagnosis):
    return bool(diagnosis.proof) and not diagnosis.objection


def likely(diagnosis):
    return [cause.id for cause in diagnosis.causes if cause.confidence == "likely"]


def asked(diagnosis):
    return [question.fact for question in diagnosis.questions]


def advice(cause):
    return "\n".join(f"{step.text} {step.command or ''}" for step in cause.steps)
