"""The pictures in a report, for a model that takes them."""

import re

from bot.settings.llm import LlmSettings
from bot.triage.dossier import Dossier

# Only a candidate: the GitHub client decides which addresses are GitHub's own.
_EMBEDDED = re.compile(r"""(?:!\[[^\]\n]{0,200}\]\(|<img [^<>]{0,300}?src=["'])(https?://[^\s()<>"']{1,400})""")
_KINDS = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}


def images_of(dossier: Dossier, settings: LlmSettings) -> list[tuple[bytes, str]]:
    """Each with its media type."""
    if (live := dossier.library.live) is None:
        return []
    addresses = dict.fromkeys(_EMBEDDED.findall("\n".join([dossier.thread.body, *dossier.follow_ups])))
    fetched = filter(None, map(live.image, list(addresses)[: settings.llm_images]))
    return [(data, kind) for data in fetched for magic, kind in _KINDS.items() if data.startswith(magic)]
