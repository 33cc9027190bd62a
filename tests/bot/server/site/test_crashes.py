from datetime import UTC, datetime

from tests.bot.server.site.corpus import ATTACK
from tests.indexer.corpus import thread

PAGE = "/maintainers/crashes"


def test_crashes_are_grouped_for_maintainers_alone(index, serve):
    site = serve(index)
    site.jobs.create_tables()
    cookie = site.sign_in()
    assert site.get(PAGE).status == 401
    assert "No crashes yet" in site.get(PAGE, cookie).page.text

    log = "src/rows.cpp:61: GGML_ASSERT(rows <script>alert(1)</script> 0) failed"
    index.save(
        thread(number, ATTACK, f"project version: 0.4.{number}\n\n```\n{log}\n```", created_at=datetime.now(UTC))
        for number in (1, 2, 3)
    )
    page = site.get(PAGE, cookie).page
    page.assert_inert()
    assert all(words in page.text for words in ("3 reports", "3 in 14 days", "versions 0.4.1 to 0.4.3", "rows.cpp"))
    assert "No crashes here" in site.get(PAGE, cookie, repository="example/other").page.text
