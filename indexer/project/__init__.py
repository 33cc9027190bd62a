"""A git repository -> a project's releases, requirements, docs, issue forms, names and source at any version."""

from indexer.project.docs import Passage
from indexer.project.forms import Field, Form
from indexer.project.git import ProjectError
from indexer.project.history import Commit
from indexer.project.project import Project, Running
from indexer.project.releases import Notes, Release
from indexer.project.requirements import Requirement
from indexer.project.snapshot import Hit, Snapshot
from indexer.project.store import Projects

__all__ = [
    "Commit",
    "Field",
    "Form",
    "Hit",
    "Notes",
    "Passage",
    "Project",
    "ProjectError",
    "Projects",
    "Release",
    "Requirement",
    "Running",
    "Snapshot",
]
