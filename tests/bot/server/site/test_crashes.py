from datetime import UTC, datetime

from tests.bot.server.site.corpus import ATTACK
from tests.bot.server.site.desk import Maintainer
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


def test_crashes_are_sorted_by_count_and_a_group_leads_to_all_its_reports(index, serve):
    site = serve(index)
    site.jobs.create_tables()
    maintainer, log = Maintainer(site), "src/{0}.cpp:61: GGML_ASSERT({0} > 0) failed"
    index.save(
        thread(number, "Old", log.format("rows"), created_at=datetime(2020, 1, 1, tzinfo=UTC))
        for number in range(1, 28)
    )
    index.save([thread(99, "New", log.format("columns"), created_at=datetime.now(UTC))])
    recent, most = (maintainer.read(PAGE, sort=sort).page for sort in ("recent", "count"))
    assert [page.text.index("rows") < page.text.index("columns") for page in (recent, most)] == [False, True]
    (link,) = most.links("crashes/reports")
    first = maintainer.follow(link).page
    second = maintainer.read(f"{PAGE}/reports{first.links('page=2')[0]}").page
    assert len({*first.links("/issues/"), *second.links("/issues/")}) == 27
