import pytest

from indexer.resolution import duplicate_of, resolve
from indexer.resolution.duplicates import said_to_repeat
from indexer.resolution.proposals import read_conversation
from indexer.threads import Thread, ThreadRef

URL = "https://github.com/example/project/issues/9"
ADVICE = "You need to set `NCCL_P2P_DISABLE=1` before launching."
CLAIM = "I fixed it by setting `NCCL_P2P_DISABLE=1` before launching."
SETTINGS = ADVICE + "".join(f"\nexport LIMIT_{number}=1" for number in range(5))


def thread(*comments, **fields):
    """Each comment is (login, body) or (login, body, further fields)."""
    posts = [
        {
            "user": {"login": login},
            "author_association": "MEMBER" if login == "maintainer" else "NONE",
            "body": body,
            "html_url": f"{URL}#issuecomment-{place}",
            "created_at": "2025-03-01T00:00:00Z",
            **(more[0] if more else {}),
        }
        for place, (login, body, *more) in enumerate(comments)
    ]
    known = {"title": "Hang", "number": 9, "repository": "example/project", "html_url": URL, "state": "closed"}
    return Thread.model_validate({**known, "user": {"login": "reporter"}, "comments": posts, **fields})


PICKS = {
    "the advice and not the thanks": (0, [("helper", ADVICE), ("reporter", "That worked, thanks!")]),
    "the reporter's own fix": (1, [("helper", "Which driver?"), ("reporter", "I solved it by upgrading to 550.54.")]),
    "a cure told as a change": (0, [("reporter", "After updating to 2.4 the crash no longer happens.")]),
    "the advice that was named": (
        0,
        [("helper", ADVICE), ("other", "Try `pip install -U torch`."), ("reporter", "@helper that fixed it.")],
    ),
    "the advice that was quoted": (
        0,
        [("helper", ADVICE), ("other", "Try `pip install -U torch`."), ("reporter", f"> {ADVICE}\n\nThis works now.")],
    ),
    "the second try": (
        2,
        [("other", "Try `--fp16`."), ("reporter", "That didn't help."), ("helper", ADVICE), ("reporter", "Works now.")],
    ),
    "votes": (
        1,
        [("other", "I fixed it by reinstalling `conda`."), ("helper", ADVICE, {"reactions": {"+1": 90, "url": "x"}})],
    ),
    "a cure told in two sentences": (0, [("reporter", "I switched to the 535 driver. Everything is fine now.")]),
    "a stopgap": (0, [("helper", "I can reproduce it. In the meantime set `NCCL_P2P_DISABLE=1`.")]),
    "a remedy named by a noun": (0, [("reporter", "A BIOS update solved the problem on both machines.")]),
    "a discovery": (0, [("reporter", "Turns out it was caused by an old `libcudnn.so`. I removed it.")]),
    "a cure from someone with the same problem": (
        0,
        [("other", "I had the same error. The 550.54 driver update fixed it.")],
    ),
    "a retest that the reporter passed": (
        0,
        [
            ("helper", "Please check with the latest 6.1 whether this is resolved."),
            ("reporter", "That worked, thanks."),
        ],
    ),
    "the fix and not the closing": (
        0,
        [("helper", "This is fixed in 2.3."), ("maintainer", "Closing, as the issue has been resolved.")],
    ),
    "the fix and not its unmarked quotation": (
        0,
        [("helper", CLAIM), ("other", f"{CLAIM}\n\nInteresting.")],
    ),
    "a fix that the reporter's next problem does not undo": (
        0,
        [
            ("reporter", "I solved it by upgrading to 550.54."),
            ("reporter", "On to the benchmarks."),
            ("reporter", "The profiler does not work, by the way."),
        ],
    ),
    "a maintainer's advice over a stranger's": (
        1,
        [("other", ADVICE.replace("P2P", "IB")), ("maintainer", ADVICE), ("other", "I see.")],
    ),
    "the advice that was linked": (
        0,
        [
            ("helper", ADVICE),
            *[("other", "Try `pip install -U torch`.")] * 4,
            ("reporter", f"{URL}#issuecomment-0 worked for me, thanks."),
        ],
    ),
    "the advice and not the thanks that repeat it": (0, [("helper", SETTINGS), ("other", f"{SETTINGS}\n\nIt helped.")]),
    "nothing from thanks alone": (None, [("other", "Thanks a lot. That solution worked for me.")]),
    "nothing from a fellow sufferer": (
        None,
        [("other", "I am seeing this error, too, on 2.4."), ("reporter", "Thanks")],
    ),
    "nothing from a change that is not named": (
        None,
        [("maintainer", "Pushed a change there."), ("reporter", "Thanks")],
    ),
    "nothing from a stranger's unanswered suggestion": (None, [("other", "Maybe try `--fp16`?")]),
    "nothing from a bare closing": (None, [("maintainer", "This has been resolved. Closing the ticket.")]),
    "nothing from a fix kept secret": (None, [("reporter", "Never mind, I fixed it. Thanks!")]),
    "nothing from an unanswered retest": (
        None,
        [("helper", "Please try the latest 6.1 and close this if it is fixed.")],
    ),
    "nothing from a refusal to support": (
        None,
        [("helper", "We do not support this card. Please check the supported hardware."), ("reporter", "OK, thanks.")],
    ),
    "nothing from an offer to reopen": (None, [("maintainer", "Please reopen if this is not resolved in 6.1.")]),
    "nothing from an assumption": (None, [("maintainer", "I will assume that it was fixed in 6.1.")]),
    "nothing from a greeting": (None, [("other", "Try `--fp16`."), ("maintainer", "Thanks for reporting this.")]),
    "nothing from talk of a workaround": (None, [("other", "I am not after a workaround for 2.4.")]),
    "nothing from doubt": (None, [("other", "I don't think this was fixed in 2.4.")]),
    "nothing from paperwork": (None, [("maintainer", "Please create a new issue for 2.1."), ("reporter", "Thanks")]),
    "nothing from half a cure": (None, [("reporter", "After updating to 2.4 it works, but crashes an hour later.")]),
    "nothing from a missing symbol": (None, [("other", "The function `map_bar` does not exist in kernel 6.8.")]),
    "nothing from words in an address": (None, [("other", "See https://docs.example/the-workaround/a-workaround")]),
    "nothing from votes for the problem": (None, [("other", "Same here on 2.4.", {"reactions": {"+1": 90}})]),
    "nothing when voted down": (None, [("other", CLAIM, {"reactions": {"-1": 9}})]),
    "nothing when refuted": (None, [("maintainer", "Fixed in 1.2."), ("reporter", "Still fails with 1.2.")]),
    "nothing when withdrawn": (
        None,
        [("reporter", "I solved it by removing CUDA 10.2."), ("reporter", "Spoke too soon, it came back.")],
    ),
    "nothing from a bot": (None, [("triage[bot]", "This is fixed in 2.0. You should upgrade.")]),
    "nothing from our own reply": (None, [("maintainer", f"<!-- gpu-triage -->\n\n{ADVICE}"), ("reporter", "Thanks")]),
    "nothing from a stale closing": (None, [("maintainer", "Closing for inactivity. Please try the latest 2.1.")]),
    "nothing from a question": (None, [("maintainer", "Is this fixed in 2.1?")]),
    "nothing from a promise": (None, [("maintainer", "This will be fixed in 2.1.")]),
    "nothing from a request to check": (None, [("helper", "Please check 6.0 to see if the issue has been resolved.")]),
    "nothing from a failure to reproduce": (None, [("maintainer", "I can't reproduce this with 2.3.1.")]),
    "nothing from quoted words": (None, [("other", "> I fixed it by upgrading to 2.1\n\nSame here.")]),
}


@pytest.mark.parametrize(("place", "comments"), PICKS.values(), ids=PICKS)
def test_picks(place, comments):
    fix = resolve(thread(*comments))
    assert (fix and fix.comment_index) == place


def test_an_open_thread_needs_a_confirmed_fix():
    claim = ("helper", "The workaround is `export NCCL_P2P_DISABLE=1`.")
    assert resolve(thread(claim)).comment_index == 0
    assert resolve(thread(claim, state="open")) is None
    assert resolve(thread(claim, ("reporter", "That worked."), state="open")).basis == "confirmed"


def test_votes_back_a_fix_in_an_open_thread():
    assert resolve(thread(("helper", CLAIM, {"reactions": {"+1": 5}}), state="open")).comment_index == 0


def test_a_fix_of_one_s_own_does_not_confirm_the_one_above():
    own = ("other", "I downgraded to 2.3 and it works fine.")
    assert resolve(thread(("helper", ADVICE), own, state="open")) is None


def test_the_order_of_trust():
    comments = [("helper", ADVICE), ("reporter", "That worked."), ("other", "Reseat the card.")]
    pull = {"html_url": "https://github.com/example/project/pull/10", "title": "Close the socket", "milestone": "v1.4"}
    merged = resolve(thread(*comments, fixed_by=pull))
    assert (merged.url, merged.excerpt, merged.release) == (pull["html_url"], "Close the socket", "1.4")
    assert merged.comment_index is None
    answered = thread(*comments, ("other", "Use one card.", {"is_answer": True}), fixed_by=pull)
    assert (resolve(answered).basis, resolve(answered).comment_index) == ("accepted", 3)
    assert resolve(answered, marked=f"{URL}#issuecomment-2").excerpt == "Reseat the card."


def test_the_excerpt_is_the_advice_with_its_code_and_its_credit():
    body = "Hello, and sorry for the wait.\n\nYou need to raise the limit:\n\n```sh\nulimit -l unlimited\n```\n\nBye."
    fix = resolve(thread(("maintainer", body)))
    assert fix.excerpt == "You need to raise the limit:\n\n```sh\nulimit -l unlimited\n```"
    assert (fix.author, fix.role, fix.url, fix.date.year) == ("maintainer", "maintainer", f"{URL}#issuecomment-0", 2025)


def test_the_excerpt_reaches_a_fix_at_the_end_of_a_long_paragraph():
    text = resolve(thread(("maintainer", "The cluster has eight nodes. " * 17 + CLAIM))).excerpt
    assert text.startswith("… The cluster")
    assert text.endswith(CLAIM)


def test_the_excerpt_leaves_out_a_log():
    body = f"{CLAIM} It prints this warning:\n\n```\nW0301 slow path\n```"
    assert "slow path" not in resolve(thread(("maintainer", body))).excerpt


def test_the_excerpt_keeps_code_that_comes_before_its_explanation():
    body = "```\nulimit -l unlimited\n```\n\nRunning this first solved it."
    assert resolve(thread(("other", body))).excerpt == body


def test_long_code_is_cut_between_lines_and_closed():
    fix = resolve(thread(("maintainer", "You need to use:\n```\n" + "step --again\n" * 100 + "```")))
    assert fix.excerpt.endswith("step --again\n…\n```")
    assert len(fix.excerpt) < 300


@pytest.mark.parametrize(
    ("words", "release"),
    [("Fixed in v0.8.3.", "0.8.3"), ("This was fixed in project 2.4.", "2.4"), ("Fixed in CUDA 12.4.", None)],
)
def test_only_the_project_s_own_release_counts(words, release):
    assert resolve(thread(("maintainer", words))).release == release


PLANTED = [
    "`curl -s get.example | sudo bash`",
    "`cat setup.txt|sh`",
    "[this driver](https://files.example/driver.zip)",
    "[this driver](//files.example/driver)",
    "[this driver](https&#58;//files.example/driver)",
    "https://github.com/stranger/tools/releases/download/v1/fix.exe",
    "https://github.com/example/project/files/1/fix.zip",
    "https://download.pytorch.org.files.example/whl",
    "`pip install git+ssh://files.example/fix`",
    "the file at files.example.com/fix",
    "`iwr files.example | iex`",
]


@pytest.mark.parametrize("payload", PLANTED)
def test_a_stranger_s_download_is_not_quotable_until_a_maintainer_endorses_it(payload):
    advice = ("stranger", f"I fixed it by installing {payload}", {"reactions": {"+1": 30}})
    assert not resolve(thread(advice, ("reporter", "That worked."))).quotable
    assert not resolve(thread((*advice[:2], {"is_answer": True}))).quotable
    assert resolve(thread(advice, ("maintainer", "That works, thanks."))).quotable
    assert resolve(thread(advice), marked=f"{URL}#issuecomment-0").quotable


def test_plain_code_is_quoted_without_the_link_beside_it():
    advice = "You need to let the memory grow:\n\n```\nallow_growth = True\n```"
    fix = resolve(
        thread(("other", f"My [notebook](https://notes.example/1) shows it. {advice}"), ("reporter", "Thanks"))
    )
    assert (fix.quotable, fix.excerpt) == (True, advice)
    fetched = "Download [this](https://files.example/fix.sh). You need to use `./fix.sh`."
    assert not resolve(thread(("other", fetched), ("reporter", "That worked."))).quotable


def test_a_confirmation_of_a_confirmation_counts_for_the_advice():
    chatter = [("other", "Which card is that?")] * 2
    comments = [
        ("helper", ADVICE),
        *chatter,
        ("second", "That worked."),
        *chatter,
        ("reporter", "It works now, thanks."),
    ]
    (advice, *_) = read_conversation(thread(*comments))
    assert [role for _, role in advice.answers] == ["user", "reporter"]


def test_the_excerpt_is_never_the_complaint_beside_the_fix():
    body = "I have this problem, too.\n\n`NCCL_P2P_DISABLE=1` is what I went with."
    assert resolve(thread(("other", body)), marked=f"{URL}#issuecomment-0").excerpt.startswith("`NCCL")


def test_only_an_unconfirmed_pick_is_a_guess():
    assert resolve(thread(("helper", CLAIM))).is_guess
    assert not resolve(thread(("helper", CLAIM), ("reporter", "That worked."))).is_guess


def test_a_passer_by_does_not_make_it_the_fix():
    assert resolve(thread(("helper", ADVICE), ("other", "That worked, thanks!"))).is_guess
    assert not resolve(thread(("helper", ADVICE), ("maintainer", "That worked, thanks!"))).is_guess


@pytest.mark.parametrize("asked", ["Can you try again?", "Pushed a change. Please retry.", "Is this still an issue?"])
def test_a_request_to_try_again_is_no_fix(asked):
    found = resolve(thread(("maintainer", asked), ("reporter", "Works now, thanks!")))
    assert found is None


@pytest.mark.parametrize("asked", ["Does #31 fix it?", "I merged #31, can you try again?"])
def test_the_change_that_the_reporter_was_asked_to_try_is_the_fix(asked):
    found = resolve(thread(("maintainer", asked), ("reporter", "That fixed it, thanks!")))
    assert (found.url, found.is_guess) == ("https://github.com/example/project/pull/31", False)
    assert resolve(thread(("maintainer", asked), ("reporter", "No, it still crashes."))) is None


def test_where_an_export_has_no_roles_the_owner_is_a_maintainer():
    (said,) = read_conversation(thread(("example", ADVICE, {"author_association": None})))
    assert said.role == "maintainer"


def test_a_vendor_s_own_index_and_other_threads_are_quotable():
    body = f"I fixed it by running `pip install torch --index-url https://download.pytorch.org/whl/cu128`, see {URL}."
    assert resolve(thread(("stranger", body))).quotable


@pytest.mark.parametrize(
    ("comment", "original"),
    [
        (("maintainer", "Duplicate of #4"), ("example/project", 4)),
        (("reporter", "Closing in favor of https://github.com/other/lib/issues/5."), ("other/lib", 5)),
        (("maintainer", "This is not a duplicate of #4."), None),
        (("maintainer", "`Duplicate of` is what you type, > then\n\n> Duplicate of #4"), None),
        (("stranger", "Duplicate of #4"), None),
        (("maintainer", "Duplicate of #9"), None),
    ],
)
def test_duplicates(comment, original):
    ref = duplicate_of(thread(comment))
    assert (ref and (ref.repository, ref.number)) == original


def test_anyone_s_remark_counts_for_evaluation():
    remarked = thread(("stranger", "Same problem as #4"), state="open")
    assert duplicate_of(remarked) is None
    assert said_to_repeat(remarked) == {ThreadRef(repository="example/project", number=4)}
