"""Where the releases of Python packages are looked up."""

from pydantic import Field

from bot.settings.base import CoreSettings


class PackageSettings(CoreSettings):
    package_index: str = Field(
        "https://pypi.org/simple/",
        pattern=r"^(?:off|https?://[^\s@]+)$",  # A password belongs in ~/.netrc: wheels' addresses are kept on disk.
        description="The package index in which releases are looked up, or `off` for none.",
    )
    # Bisecting a package with 200 releases takes some 50 small requests, and only the first time.
    package_timeout: float = Field(20, gt=0, description="Seconds that one report may wait for the package index.")
