"""Maintainers' `/diagnose` commands: finding them, telling which are still to run, and planning each."""
