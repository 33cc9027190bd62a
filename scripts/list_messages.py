"""Lists the GPU failure messages in packages that no known fix quotes, as candidates for new signs.

python -m scripts.list_messages FOLDER PACKAGE... [--download]
"""

import re
import tomllib
from collections.abc import Iterator, Sequence

from knowledge.catalogue.fixes import Catalogue
from knowledge.catalogue.phrases import Text
from knowledge.tables import read_data
from scripts.package_text import download, parser_for, releases, text_of

TROUBLE = re.compile(
    r"too old|mismatch|incompatible|not (?:compatible|found|installed|enough|compiled|built|available|detected)"
    r"|(?:could ?n[o']t|can ?n[o']t|can't|unable to|failed to) (?:find|load|open|locate|detect|allocate|initiali[sz]e)"
    r"|insufficient|out of memory|please (?:install|upgrade|update|set|check|make sure|reinstall)|or (?:newer|higher)"
    r"|^hint: |same gpu|not supported (?:on|by) (?:this|your)|no (?:\w+ )?(?:gpu|device)s? "
)
ABOUT_A_GPU = re.compile(
    r"\b(?:gpus?|cuda|cudnn|cublas|nccl|nvml|nvcc|nvrtc|ptxas|nvidia|driver|rocm|hip|nics?"
    r"|compute capability|libcu\w+)\b"
)
LITERAL = re.compile(r"""(?:^|[(=,<]|\bf) ?(["'])((?:(?!\1).){20,})\1""")
CODE = re.compile(r"""^(?:#|//|\*|/\*)|[;{]$|["']""")


def messages(source: str) -> Iterator[str]:
    """The strings that tell of trouble with a GPU. A line with no mark of source code is a library's string."""
    for line in source.splitlines():
        if TROUBLE.search(line.lower()):
            strings = [match[2] for match in LITERAL.finditer(line)] if CODE.search(line) else [line]
            yield from (text for text in strings if TROUBLE.search(text.lower()) and ABOUT_A_GPU.search(text.lower()))


def unquoted(source: str, catalogue: Catalogue) -> list[str]:
    phrases = {phrase for fix in catalogue.fixes for sign in fix.symptoms for phrase in sign.says}
    errors = tomllib.loads(read_data("messages.toml")).values()
    phrases |= {words for entry in errors if "pattern" not in entry for words in entry["words"].split("|")}
    return [text for text in sorted(set(messages(source))) if not Text([text]).find(phrases)]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = parser_for(__doc__)
    parser.add_argument("packages", nargs="+", metavar="package")
    options = parser.parse_args(arguments)
    if options.download:
        download(options.folder, options.packages, options.index)
    for package in options.packages:
        if not (archives := releases(options.folder, package).values()):
            parser.error(f"no release of {package} is in {options.folder}; add --download")
        for text in unquoted("\n".join(map(text_of, archives)), Catalogue.builtin()):
            print(f"{package}: {text}")


if __name__ == "__main__":
    main()
