from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dissensus import DissensusError, Scale
from dissensus.findings.record import paragraph
from dissensus.findings.review import sides_findings, verdict_finding
from dissensus.review.jury import PANEL, POOL, Jury, Verdict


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
    sides = sides_findings(shares, Scale("binary", tuple(labels)), ["offensive"])
    assert [side.groups for side in sides] == [[PANEL], ["old"], [POOL]]
    assert paragraph(*sides) == (
        'Would mostly flag it: "This panel" (70% flag). Would mostly pass it: "old" (20% flag). '
        'Would split: "Whole pool" (50% flag).'
    )
    ranges = pd.DataFrame({"low": 0.5, "high": 0.9}, labels)
    seats = pd.Series({"old": 12}).rename_axis("age")
    found = verdict_finding(Verdict("offensive", "offensive", shares.head(2), ranges, seats, None))
    said = str(found)
    assert (found.trait, found.groups) == ("age", ["old"])
    assert 'would say "offensive", with 70%' in said
    assert said.endswith("The whole pool agrees, though only just, with 50%.")


def test_users_text_stays_out_of_the_wording():
    shares = pd.DataFrame([[0.2, 0.7, 0.1]], pd.Index(["{0}"], name="age"), ["a", "{b", "c"])
    [side] = sides_findings(shares, Scale("nominal", tuple(shares)), [])
    assert str(side) == 'Leaning to "{b": "{0}" (70%).'
    assert (side.trait, side.groups) == ("age", ["{0}"])
