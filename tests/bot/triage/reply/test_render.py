from bot.triage.gather import Reading
from bot.triage.pipeline import Options, triage
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue
from knowledge.catalogue.steps import Step
from knowledge.diagnosis.results import Cause, Diagnosis, Question
from knowledge.report import Error, Fact, Report

REPORT = Report(
    title="",
    text="",
    environment={"gpu": (Fact(value="Tesla T4", evidence="on a T4 @everyone"),)},
    errors=(Error(code="cudaErrorAssert", evidence="device-side assert triggered", library="cudart"),),
)
READ = """\
<details><summary>What I read from your report</summary>

- GPU: Tesla T4, from `on a T4 @\u200beveryone`
- Error: `cudaErrorAssert`, from `device-side assert triggered`

</details>"""


def render_reply(report, diagnosis, **options):
    return triage(Thread(title=""), options=Options(**options), reading=Reading(report, diagnosis)).reply


def cause(name, confidence="possible", **fields):
    steps = (Step(text=f"Test {name}.", command=f"test {name}"), *(Step(text=f"Step {n}.") for n in (2, 3, 4)))
    known = {"id": name, "fix": name, "summary": f"the {name} is wrong", "reasons": (f"It shows {name}.",)}
    return Cause(confidence=confidence, steps=steps, **known, **fields)


def test_a_named_cause_comes_first_and_alone():
    questions = tuple(Question(fact=fact, text=f"Which {fact}?", command="nvidia-smi") for fact in ("gpu", "driver"))
    diagnosis = Diagnosis(causes=(cause("label", "likely"), cause("rival", shown=False)), questions=questions)
    assert render_reply(REPORT, diagnosis) == (
        "**Likely cause: the label is wrong.**\nIt shows label.\n\n"
        "**Try:**\n1. Test label.\n   ```sh\n   test label\n   ```\n2. Step 2.\n3. Step 3.\n\n"
        "**To be sure:** Which gpu? Which driver?\n```sh\nnvidia-smi\n```\n\n" + READ
    )


def test_two_rivals_get_a_step_each_and_the_question_that_tells_them_apart():
    diagnosis = Diagnosis(causes=(cause("path"), cause("card")), questions=(Question(fact="gpu", text="Which?"),))
    assert render_reply(REPORT, diagnosis) == (
        "**Possible cause: the path is wrong.**\nIt shows path.\n\n**Try:** Test path.\n```sh\ntest path\n```\n\n"
        "**Or: the card is wrong.**\nIt shows card.\n\n**Try:** Test card.\n```sh\ntest card\n```\n\n"
        "**To narrow it down:** Which?\n\n" + READ
    )


def test_a_separate_failure_has_its_own_part():
    causes = (cause("path", "likely"), cause("port", "likely", independent=True))
    assert render_reply(REPORT, Diagnosis(causes=causes, ruled_out=("The driver is new enough.",))) == (
        "**Likely cause: the path is wrong.**\nIt shows path.\n\n"
        "**Try:**\n1. Test path.\n   ```sh\n   test path\n   ```\n2. Step 2.\n\n"
        "**A separate failure, and its likely cause: the port is wrong.**\nIt shows port.\n\n"
        "**Try:** Test port.\n```sh\ntest port\n```\n\n"
        "**Checked:** The driver is new enough.\n\n" + READ
    )


def test_a_public_address_adds_links_and_the_probe_for_a_local_cause():
    causes = (cause("shm-too-small", local=True), cause("private-fix"))
    options = {"public_url": "https://kb.example.com/", "catalogue": Catalogue((), frozenset({"private-fix"}))}
    reply = render_reply(REPORT, Diagnosis(causes=causes), **options)
    for path in ("fixes/shm-too-small", "errors/cudaErrorAssert", "probe.py"):
        assert f"(https://kb.example.com/{path})" in reply
    assert "fixes/private-fix" not in reply
