"""However a project's phrases and a report are written, searching for the one in the other ends."""

from knowledge import Catalogue, diagnose, read_report

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."


def with_phrases(phrases):
    def fix(some):
        signs = "".join(f'[[symptoms]]\nsays = ["{phrase}"]\nweight = 9\n' for phrase in some)
        return f'title = "Ours"\nsummary = "it is ours"\n{signs}[[steps]]\ntext = "Clear the cache."\n'

    files = {f"ours-{at}.toml": fix(phrases[at : at + 50]) for at in range(0, len(phrases), 50)}
    return Catalogue.builtin().extended(files)


def test_phrases_that_add_up_to_too_much_leave_that_report_to_the_built_in_fixes(caplog):
    catalogue = with_phrases(["stale kernel cache", *(f"{'a~' * 100}zqzq{'~a' * 9}{n}" for n in range(300))])
    near_misses = "\n".join(f"{'a ' * 400}zqzq {n}" for n in range(75))
    slow = read_report("Crash", f"```\n{near_misses}\n{OOM}\nError: stale kernel cache\n```")
    assert diagnose(slow, catalogue=catalogue) == diagnose(slow)
    assert "were left out" in caplog.text
    usual = read_report("Crash", "```\nError: stale kernel cache\n```")
    assert diagnose(usual, catalogue=catalogue).causes[0].fix == "ours-0"


def test_hundreds_of_ordinary_phrases_are_searched_for_in_a_long_log():
    catalogue = with_phrases(
        [f"worker {n}*fail~ to {{load|open}} the shard" for n in range(1000, 1800)] + ["bad shard"]
    )
    log = "".join(f"12:00:00 worker {1000 + n % 8} starts step {n} of the shard\n" for n in range(5000))
    report = read_report("Crash", f"```\n{log}Error: bad shard\n```")
    assert diagnose(report, catalogue=catalogue).causes[0].fix == "ours-800"
