"""Choosing the posts, and placing one person among the annotators."""

import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Scale
from dissensus.agreement.items import item_disagreement
from dissensus.agreement.outvoted import outvoted_labels
from dissensus.evaluation.splits import split_items
from dissensus.findings.room import personal_findings
from dissensus.importing.demo.simulation import CAMPS, demo_dataset, planted_camps
from dissensus.review.poll import Poll, choose_posts
from tests.helpers import from_rows, random_dataset
from tests.room.voters import votes_from


def with_texts(dataset):
    return dataset.replace(items=dataset.items.assign(text="Post " + dataset.items.index))


def test_the_usual_posts_divide_people_and_are_new_to_a_default_model(poll):
    demo = demo_dataset()
    assert len(set(poll.posts)) == 10
    assert (item_disagreement(demo)[list(poll.posts)] > 0).all()
    assert set(poll.posts) <= set(split_items(demo).held_out.items.index)


@pytest.mark.parametrize("camp", CAMPS)
def test_ten_votes_mostly_find_a_newcomers_planted_camp(poll, camp):
    rng = np.random.default_rng(0)
    found = [poll.nearest_camp(votes_from(camp, poll.posts, rng)) for _ in range(40)]
    right = [each and planted_camps()[each.camp.members].mode()[0] == camp for each in found]
    assert sum(map(bool, right)) >= 26  # guessing would get 10


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
@pytest.mark.parametrize("seed", range(3))
def test_someone_is_outvoted_exactly_where_agreement_would_say_so(kind, seed):
    everyone = with_texts(random_dataset(seed, kind, annotators=7))
    rows, person = everyone.annotations, everyone.annotators.index[0]
    others = everyone.only_annotations(rows["annotator"] != person)
    poll = Poll.of(others, choose_posts(others))
    own = rows[(rows["annotator"] == person) & rows["item"].isin(poll.posts)]
    standing = poll.place(dict(zip(own["item"], own["label"], strict=True)))
    lost = outvoted_labels(everyone).query("outvoted and annotator == @person")["item"]
    assert set(standing.posts.index[standing.posts["outvoted"]]) == set(lost) & set(poll.posts)


def test_what_one_person_is_told():
    dataset = with_texts(from_rows("0,0,1,0 / 0,0,1,1 / 0,1,1,1"))
    posts = list(dataset.items.index)
    told = personal_findings(Poll.of(dataset, posts), dict(zip(posts, "1101", strict=True)))
    assert str(told.lead).endswith("outvoted on 2 of 4 posts.")
    assert "8% were outvoted. On 1 post the vote was tied" in str(told.others)
    assert str(told.alone) == 'You chose "1", and none of the 3 others chose the same.'
    assert told.alone.items == posts[:1]
    assert "No camps were found" in str(told.camp)


def test_on_a_slider_a_near_miss_is_not_outvoted():
    dataset = with_texts(from_rows("40,40 / 42,42 / 44,44"))
    dataset = dataset.replace(scale=Scale("ordinal", tuple(map(str, range(101)))))
    first, second = dataset.items.index
    standing = Poll.of(dataset, [first, second]).place({first: "47", second: "90"})
    assert standing.posts["outvoted"].tolist() == [False, True]


def test_a_poll_needs_posts_with_texts(poll):
    with pytest.raises(DissensusError, match="1 to 20 posts, not 0"):
        Poll.of(poll.dataset, [])
    with pytest.raises(DissensusError, match="has none"):
        choose_posts(from_rows("0,1 / 1,1"))
    half = from_rows("0,1 / 1,1")
    half = half.replace(items=half.items.assign(text=pd.array(["words", None], dtype="str")))
    assert choose_posts(half) == [half.items.index[0]]
