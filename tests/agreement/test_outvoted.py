"""Who is outvoted, when that is called a real gap, and the lists of posts behind it."""

import html
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from streamlit.testing.v1 import AppTest

from dissensus import Scale, View, judge_release, measure_agreement
from dissensus.agreement.item_lists import labels_of, list_items, short_example
from dissensus.agreement.kappa import Rules
from dissensus.agreement.majority import label_bands
from dissensus.agreement.outvoted import compare_outvoting, measure_outvoting
from dissensus.agreement.release import split_by
from dissensus.figures.agreement import kappa_bins, kappa_histogram, outvoted_bars
from dissensus.findings.outvoted import lead_findings, outvoted_finding, outvoted_gap_finding
from dissensus.importing.demo.simulation import demo_dataset
from dissensus.publish.privacy import Privacy, PublicTrait
from dissensus.publish.report import SECTIONS
from dissensus.workspace.report import report_html
from tests.helpers import from_rows
from tests.test_pages import open_page

FIVE = "1,1,0,1 / 1,0,0,- / 0,0,0,0 / 0,0,1,- / 0,0,0,-"  # the last item is tied


def five(trait="side"):
    dataset = from_rows(FIVE, traits={trait: ["x", "x", "y", "y", None]})
    texts = ["A (very) long post " * 20, "Straße", None, "short"]
    return dataset.replace(items=dataset.items.assign(text=texts))


def pool(extra, sizes=(8, 12)):
    """Side "a" also flags this share of the fine items."""
    rng = np.random.default_rng(0)
    truth, sides = rng.random(150) < 0.3, np.repeat(["a", "b"], sizes)
    grid = truth ^ (rng.random((len(sides), 150)) < 0.08)
    grid |= (sides == "a")[:, None] & (rng.random(grid.shape) < extra)
    rows = " / ".join(",".join(map(str, row)) for row in grid.astype(int))
    return from_rows(rows, traits={"side": list(sides)})


def gap_of(dataset, **changes):
    agreement, outvoting = measure_agreement(dataset), measure_outvoting(dataset)
    split = replace(
        split_by(dataset, agreement, judge_release(dataset, agreement), "side"), **changes
    )
    table = compare_outvoting(outvoting, dataset.groups("side"))
    return outvoted_gap_finding(outvoting, table, split), table


def test_outvoted_votes_are_counted_by_hand():
    outvoting = measure_outvoting(five())
    assert str(outvoted_finding(outvoting)) == (
        'People who label a post "1" are outvoted 100% of the time (4 of 4 votes), against 0% '
        'for "0".'
    )
    table = compare_outvoting(outvoting, five().groups("side"))
    counts = ["annotators", "votes", "outvoted", "other_votes", "other_outvoted"]
    assert table.loc[("x", "1"), counts].tolist() == [2, 3, 3, 1, 1]
    assert table.loc[("(missing)", "0"), counts].tolist() == [1, 3, 0, 8, 0]
    assert table["low"].isna().all()
    assert list(outvoting.items(["a000", "a001"], "1")) == ["i000", "i001"]
    assert measure_outvoting(five(), Rules(ties="positive")).labels.at["0", "outvoted"] == 1


def test_anonymous_votes_and_long_scales_are_counted_too():
    anonymous = from_rows(FIVE).replace(anonymous=True)
    assert measure_outvoting(anonymous).labels.equals(measure_outvoting(five()).labels)
    order = ",".join(map(str, range(101)))
    labels = measure_outvoting(from_rows("50 / 52 / 47 / 95 / 3", order)).labels
    assert labels["outvoted"].to_dict() == {"0 to 19": 1, "40 to 59": 0, "80 to 100": 1}
    assert label_bands(Scale("nominal", ("b", "a"))).tolist() == ["b", "a"]


def test_the_interval_takes_the_annotator_as_its_unit():
    dataset = pool(0)
    rows = dataset.annotations  # two sides of six who only ever flag, so equally often
    flaggers = pd.DataFrame(
        [(f"i{item:03}", f"{side}{n}", "1") for side in "pq" for n in range(6)
         for item in np.random.default_rng(n + ord(side)).choice(150, 20, replace=False)],
        columns=rows.columns,
    )  # fmt: skip
    outvoting = measure_outvoting(dataset)
    lost = np.resize(np.arange(20), 240) < np.repeat([2, 9, 16, 4, 19, 11, 1, 3, 14, 6, 0, 8], 20)
    outvoting = replace(outvoting, votes=flaggers.assign(outvoted=lost))
    each = outvoting.votes.groupby("annotator")["outvoted"].mean()
    groups = pd.Series(pd.Categorical(each.index.str[0]), each.index)
    row = compare_outvoting(outvoting, groups).loc[("p", "1")]
    margin = stats.t.ppf(0.975, 5) * np.hypot(each[:6].sem(), each[6:].sem())
    assert row["p"] == pytest.approx(2 * stats.t.sf(stats.ttest_ind(each[:6], each[6:])[0], 5))
    difference = each[:6].mean() - each[6:].mean()
    assert row[["low", "high"]].tolist() == pytest.approx(
        [difference - margin, difference + margin]
    )


def test_a_planted_gap_is_real_and_leads_but_only_with_a_corrected_test():
    dataset = pool(0.3)
    gap, table = gap_of(dataset)
    row = table.loc[("a", "1")]
    assert (gap.verdict, gap.groups, gap.figures["label"]) == ("found", ["a"], "1")
    assert f"({row['outvoted']:.0f} of {row['votes']:.0f} votes)" in str(gap)
    assert lead_findings(outvoted_finding(measure_outvoting(dataset)), gap) == [gap]
    assert gap_of(dataset, corrected_p=(0.06, 0.06))[0].verdict == "not found"
    assert gap_of(dataset, corrected_p=(np.nan, np.nan), crossed=True)[0].verdict == "untested"


def test_a_marginal_gap_among_many_is_not_called_real():
    demo = demo_dataset()
    gap, table = gap_of(
        demo.replace(annotators=demo.annotators[["age"]].set_axis(["side"], axis=1))
    )
    assert table["low"].max() > 0
    assert "label posts differently, but none is clearly outvoted more" in str(gap)


def test_no_evidence_states_the_gap_that_it_cannot_rule_out():
    gap, table = gap_of(pool(0))
    assert (gap.verdict, gap.groups) == ("not found", ())
    bound = np.ceil(100 * table.xs("1", level="label")["high"].max())
    assert f'up to {bound:.0f} percentage points on "1"' in str(gap)
    assert "isn't tested: too few" in str(gap_of(pool(0.3, (3, 12)))[0])


def test_a_withheld_gap_keeps_its_task_and_nothing_else():
    dataset = pool(0.3)
    gap = gap_of(dataset)[0].on_task("irony")
    public = Privacy({"side": PublicTrait.of(dataset.groups("side"))})
    assert str(public.published(gap)).startswith(
        'Task "irony": When annotators whose "side" is "a"'
    )
    withheld = str(Privacy({}).published(gap))
    assert withheld.startswith('Task "irony": ')
    assert "%" not in withheld


def test_the_command_names_the_task_only_among_several(cli, workspace):
    workspace.datasets.save("one", five())
    workspace.datasets.save("two", five(), five().replace(task="irony"))
    assert "Task" not in cli.text("agreement", "one")
    said = cli.text("agreement", "two", "--task", "irony", "--by", "side")
    assert 'Task "irony": People who label a post "1" are outvoted' in said
    assert 'Task "irony": Can the majority label be released?' in said


def test_each_bar_says_what_is_behind_it():
    table = compare_outvoting(measure_outvoting(five()), five().groups("side"))
    for bars in outvoted_bars(table, "1").data:
        for share, (label, group) in zip(bars.x, bars.customdata, strict=True):
            assert share == table.at[(group, label), "share"]
    kappa = pd.Series([1, 0.96, 0.15, -0.01])
    [bars] = kappa_histogram(kappa, 0.1).data
    assert (bars.x, bars.y) == ((-0.025, 0.175, 0.975), (1, 1, 2))
    assert set(kappa_bins(kappa)) == set(bars.x)


def test_a_list_is_searched_sorted_and_joined():
    def listed(**options):
        return list_items(five(), ["i002", "gone", "i001", "i003", "i001", "i000"], **options)

    assert list(listed().index) == ["i002", "i001", "i003", "i000"]
    assert list(listed(by_disagreement=True).index) == ["i003", "i000", "i002", "i001"]
    assert list(listed(search=" STRASSE").index) == ["i001"]
    assert list(listed(search="(very").index) == ["i000"]
    assert listed(search="absent", annotators=["a000"]).empty
    more = pd.DataFrame({"majority": "mine", "text": "other", "score": 1}, ["i001", "i001"])
    row = listed(annotators=pd.Index(["a000"]), more=more).loc["i001"]
    assert row[["text", "majority", "their_votes", "votes"]].tolist() == [
        "Straße", "mine", '1 chose "1"', '4 chose "0", 1 chose "1"'
    ]  # fmt: skip
    assert short_example(five(), ["i000", "i002", "i003"]) == "i003"
    assert short_example(from_rows(FIVE), ["i002", "i003"]) == "i002"


def test_a_trait_may_be_called_label():
    table = labels_of(five("label"), "i003", {"a002"})
    assert table.reset_index().to_numpy().tolist() == [["a002", "0", "y"], ["a000", "1", "x"]]
    assert list(table) == ["label", "label (trait)"]


def test_a_search_does_not_follow_into_the_next_list():
    app = AppTest.from_string(
        "from pages.widgets import items\n"
        "from tests.agreement.test_outvoted import five\n"
        "items.explore(items.Items('Some', five('label'), ['i000', 'i001']))",
        default_timeout=60,
    ).run()
    app.text_input[0].set_value("absent").run()
    assert not app.dataframe
    app.run()  # the whole script, which opens it anew
    assert not app.exception
    assert (app.text_input[0].value, len(app.dataframe[0].value)) == ("", 2)


@pytest.mark.slow
def test_the_page_and_the_report_name_the_task_among_several(workspace):
    dataset = pool(0.3)
    workspace.datasets.save("two", dataset.replace(task="irony"), dataset)
    lead = 'Task "irony": When annotators whose "side" is "a" label a post "1"'
    app = open_page("agreement", "two")
    app.session_state["agreement:tab"] = "Tasks side by side"
    assert not app.run().exception
    assert lead in html.unescape(app.get("html")[0].proto.body)
    with patch.dict(SECTIONS, {"Agreement": SECTIONS["Agreement"]}, clear=True):
        assert lead in html.unescape(report_html(workspace, View("two")))
