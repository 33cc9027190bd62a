"""Secrets that show by their place: in an address, a header, or a command that signs in."""

import re
from collections.abc import Iterator

_WORD = r"""(?:"([^"$\n][^"\n]{0,300}+)"|'([^'\n]{1,300}+)'|([^\s"'`$<-][^\s"'`]{0,300}+))"""
_ACCOUNT = r"[^\s:/@\[]"
# These run on the lower-cased text, and only if one of their words is in it. The group that matched is the secret.
_IN_CONTEXT = [
    (words, re.compile(pattern))
    for words, pattern in (
        (("@",), r"://[^\s:/@]{0,200}+:([^\s/]{1,500})@"),
        # A password may hold a slash, unless what comes before it is a port.
        (("@",), rf"://{_ACCOUNT}{{0,200}}+:(?!\d{{2,5}}/|\$)([^\s\"'<>@]{{1,200}}+)@[\w\[]"),
        (("@",), rf"://(?={_ACCOUNT}{{0,200}}\d|{_ACCOUNT}{{20}})({_ACCOUNT}{{12,500}}+)(?::[^\s/@]{{0,100}}+)?@"),
        (("bearer",), r"bearer[ \xa0]++(?=[\w.~+/=-]{0,40}[\d_-]|[a-z]{20})([\w.~+/=-]{8,})"),
        (
            ("authorization",),
            r"authorization[\"']?[:=][ \t\xa0]{0,40}+[\"']?(?:(?:basic|token|key|api-?key) |(?=[\w.~+/=-]{0,40}\d))"
            r"([\w.~+/=-]{8,})",
        ),
        (("cookie",), r"cookies?[\"']?(?::|=| ) {0,4}+[\"']?[\w.-]{1,80}+=((?:[^\s;\"']|; ?(?=[\w.-]{1,80}+=))++)"),
        (("sig=", "signature="), r"[?&](?:x-amz-|x-goog-)?sig(?:nature)?=([\w%.+/=-]{16,})"),
        (("login",), r"login (?:--relogin )?([0-9a-f]{40})\b"),
        (("login",), r"login [^\n]{0,80}?-p[ =]([^\s$]\S*)"),
        (("login",), r"\blogin \S{1,80}+\s{1,8}password (\S++)"),  # .netrc
        (("curl",), r" (?:-u|--user|--proxy-user) ?[\"']?[^\s:]{1,100}+:([^\s\"'$/][^\s\"']*)"),
        (("curl",), r" -b [\"']?[\w.-]{1,80}+=([^\"'\s]++(?:(?<=;) [^\"'\s]++)*+)"),
        (("sshpass",), rf"sshpass (?:-v )?-p *+{_WORD}"),
        (("mysql", "mariadb"), rf"(?:mysql|mariadb)\w{{0,8}} [^\n]{{0,120}}?(?<= )-p{_WORD}"),
        (("redis-cli",), rf"redis-cli [^\n]{{0,120}}?(?<= )-a {_WORD}"),
        (("sudo -s", "-stdin"), rf"echo {_WORD} ?\| ?(?:sudo -s|[^\n|]{{0,120}}--password-stdin)"),
        (("authtoken ",), r"authtoken (?=[a-z_]{0,60}\d)(\w{16,})"),
        (("auth",), r"auth ?= ?(?:\w{0,20}auth)?[(\[]{1,2}[\"'][^\"'\n]{0,100}+[\"'], ?[\"']([^\"'\n]{1,200}+)"),
        (("</password>",), r"<password>([^<\n]{1,200}+)</"),
    )
]


def find(lower: str) -> Iterator[tuple[int, int]]:
    for words, pattern in _IN_CONTEXT:
        if any(word in lower for word in words):
            yield from (match.span(match.lastindex or 0) for match in pattern.finditer(lower))
