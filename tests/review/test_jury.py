from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dissensus import DissensusError, Scale
from dissensus.findings.record import paragraph
from dissensus.findings.review import range_finding, sides_findings, verdict_finding
from dissensus.review.dividing import widest_division
from dissensus.review.jury import PANEL, POOL, Jury, Verdict
from tests.helpers import from_rows, held_out_from


@pytest.mark.slow
@pytest.mark.parametrize("by_vote", [False, True])
def test_a_panel_speaks_for_its_seats(train, small, by_vote, monkeypatch):
    run, groups = train("multi-task"), small.groups("targeted online")
    monkeypatch.setattr(run.model, "voters", replace(run.model.voters, by_vote=by_vote))
    posts = run.held_out().dataset.items
    aimed = posts[posts["text"].str.startswith("generalisation")]

    like_the_pool = Jury(run.model, groups, groups.value_counts().to_dict())
    assert like_the_pool.flips(posts).empty

    targeted = Jury(run.model, groups, {"yes": 40, "no": 0})
    flips = targeted.flips(aimed)
    assert set(zip(flips["pool"], flips["panel"], strict=True)) == {("fine", "offensive")}
    text, context = flips.iloc[0][["text", "context"]]
    verdict, members = targeted.verdict(text, context), groups.index[groups == "yes"]
    asked = run.predict(members.to_frame().assign(text=text, context=context))
    share = verdict.shares["offensive"]
    each = (asked["prediction"] == "offensive").astype(float) if by_vote else asked["probability"]
    assert share[PANEL] == pytest.approx(each.mean(), abs=1e-4)
    assert share[POOL] < 0.5 < share[PANEL]
    chances = np.resize(each, 40)
    expected = stats.poisson_binom(chances).ppf([0.05, 0.95]) / 40
    assert verdict.ranges.loc["offensive"].tolist() == pytest.approx(expected, abs=0.051)
    with pytest.raises(DissensusError, match="at least one seat"):
        Jury(run.model, groups, {"yes": 0})


def test_a_share_near_one_half_is_not_called_a_side():
    labels = ["fine", "offensive"]
    shares = pd.DataFrame([[0.3, 0.7], [0.496, 0.504], [0.8, 0.2]], [PANEL, POOL, "old"], labels)
    by_age = shares.set_axis(pd.Index(["young", "middle", "old"], name="age"))
    sides = sides_findings(by_age, Scale("binary", tuple(labels)), ["offensive"])
    assert [side.groups for side in sides] == [["young"], ["old"], ["middle"]]
    assert paragraph(*sides) == (
        'Most annotators whose "age" is "young" would flag it (70%). Most annotators whose "age" '
        'is "old" would pass it (80%). The annotators whose "age" is "middle" would split (50% '
        "would flag it)."
    )
    ranges = pd.DataFrame({"low": 0.5, "high": 0.9}, labels)
    seats = pd.Series({"old": 12}).rename_axis("age")
    verdict = Verdict("offensive", "offensive", shares.head(2), ranges, seats, None)
    found = verdict_finding(verdict)
    assert (found.trait, found.groups) == ("age", ["old"])
    assert str(found) == (
        'The model predicts that a panel of 12 annotators whose "age" is "old" would call this '
        'post "offensive" (70% of its votes). All annotators together would agree, though only '
        "just (50%)."
    )
    close = shares.head(2).assign(fine=[0.47, 0.51], offensive=[0.53, 0.49])
    narrow = verdict_finding(replace(verdict, shares=close, pool_label="fine"))
    assert str(narrow).endswith("hardly differ from everyone's.")
    assert '"offensive" would get 50% to 90%' in str(range_finding(verdict))


def test_the_planted_group_and_post_divide_a_panel_from_the_pool():
    rows = ["0,1,0,0"] * 10 + ["0,1,1,0"] * 5
    dataset = from_rows(" / ".join(rows))
    groups = pd.Series(np.repeat(list("xyz"), 5), dataset.annotators.index, name="side")
    chances = np.array([[0.1] * 15, [0.9] * 15, [0.1] * 10 + [0.9] * 5, [0.2] * 10 + [0.4] * 5])
    held_out = held_out_from(dataset, np.stack([1 - chances, chances], axis=-1), by_vote=False)
    found = widest_division(held_out, groups)
    assert (found.group, list(found.posts[:2])) == ("z", ["i002", "i003"])
    assert found.gap == pytest.approx((0.8 + 0.2) * 2 / 3 / 4, abs=1e-6)


def test_users_text_stays_out_of_the_wording():
    shares = pd.DataFrame([[0.2, 0.7, 0.1]], pd.Index(["{0}"], name="age"), ["a", "{b", "c"])
    [side] = sides_findings(shares, Scale("nominal", tuple(shares)), [])
    assert str(side) == 'The annotators whose "age" is "{0}" lean to "{b" (70%).'
    assert (side.trait, side.groups) == ("age", ["{0}"])
