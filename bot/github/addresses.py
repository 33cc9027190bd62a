"""The addresses of one GitHub, all derived from its REST address."""

import re

from yarl import URL

from knowledge.base import UserError

FULL_NAME = re.compile(r"[\w-]+/(?!\.{1,2}$)[\w.-]+", re.ASCII)
# The second form is what uploads had before they moved to /user-attachments.
_ATTACHMENT = re.compile(r"/(?:user-attachments|[\w-]+/[\w.-]+)/files/\d+/[^/]+")
_IMAGE = re.compile(r"/(?:user-attachments/assets|[\w-]+/[\w.-]+/assets/\d+)/[\da-f-]{36}")
_OLDER_IMAGES = URL("https://user-images.githubusercontent.com")
_IMAGE_STORAGE = re.compile(r"https://github-production-user-asset-\w+\.s3\.amazonaws\.com")


def repository_path(full_name: str) -> str:
    if not FULL_NAME.fullmatch(full_name):
        raise UserError(f"{full_name!r} is not a repository's name; expected OWNER/REPO.")
    return f"/repos/{full_name}"


def same_origin(one: URL, other: URL) -> bool:
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


def _is_at(address: str, origin: URL, path: re.Pattern[str]) -> bool:
    try:
        url = URL(address)
        return same_origin(url, origin) and "@" not in url.raw_authority and bool(path.fullmatch(url.path))
    except ValueError:
        return False


class Addresses:
    def __init__(self, api_url: str) -> None:
        self.api = URL(api_url)
        if self.api.path.endswith("/api/v3"):  # Enterprise Server
            self.graphql = self.api.parent / "graphql"
            self.web = self.api.origin()
        else:
            self.graphql = self.api / "graphql"
            self.web = self.api.origin().with_host((self.api.host or "").removeprefix("api."))

    def is_attachment(self, address: str) -> bool:
        """Whether this names a file that someone uploaded to a thread on this GitHub."""
        return _is_at(address, self.web, _ATTACHMENT)

    def is_image(self, address: str) -> bool:
        """Whether this names a picture that someone uploaded to a thread on this GitHub."""
        older = self.web.host == "github.com" and _is_at(address, _OLDER_IMAGES, re.compile(r"/\d+/[\w.-]+"))
        return older or _is_at(address, self.web, _IMAGE)

    def stores_images(self, url: URL) -> bool:
        on_amazon = self.web.host == "github.com" and bool(_IMAGE_STORAGE.fullmatch(str(url.origin())))
        return on_amazon or self.stores_attachments(url)

    def stores_attachments(self, url: URL) -> bool:
        """Whether an attachment's redirect stays with GitHub."""
        domains = (".githubusercontent.com", f".{self.web.host}")
        return same_origin(url, self.web) or (
            url.scheme == "https" and url.port == 443 and (url.host or "").endswith(domains)
        )
