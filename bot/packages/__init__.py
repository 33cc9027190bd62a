"""What the releases of Python packages hold. Wheels are read in part, and never built, imported or run."""

from bot.packages.description import describe
from bot.packages.index import PackageIndex, open_index
from bot.packages.models import Change, Release, Symbol
from bot.packages.view import Packages

__all__ = ["Change", "PackageIndex", "Packages", "Release", "Symbol", "describe", "open_index"]
