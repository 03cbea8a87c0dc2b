import numpy as np
import pandas as pd
import pytest
import torch

from dissensus import Dataset, DissensusError, Recipe, Scale, Splitting, import_files
from dissensus.evaluation import recruiting
from dissensus.evaluation.directions import direction_of
from dissensus.evaluation.rationales import Explained, Rationales, missing_share, trait_p_values
from dissensus.findings.rationales import (
    blanks_finding,
    push_finding,
    rationale_finding,
    votes_by_group,
)
from dissensus.importing.demo.simulation import PLANTED_TRAITS, simulate
from dissensus.models.kinds.aware import Joined
from dissensus.models.predictor import Rationale
from dissensus.models.trait_coding import TraitCoding
from tests.helpers import held_out_from


@pytest.fixture(scope="module")
def pool():
    """Enough annotators that no meaningless trait can stand in for the planted ones."""
    simulation = simulate(4, items=400, annotators=60, per_item=12)
    in_turn = simulation.camps.groupby(simulation.camps).cumcount() % 2  # so it can't follow a camp
    people = simulation.dataset.annotators.assign(gender=in_turn.map({0: "woman", 1: "man"}))
    dataset = simulation.dataset.replace(annotators=people)
    texts = dataset.items["kind"].str.replace("_", "") + " " + dataset.items.index.str[-3:]
    return dataset.replace(items=dataset.items[["kind"]].assign(text=texts))


def kinds(dataset):
    return pd.get_dummies(dataset.items["kind"]).to_numpy(float)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["aware-hard", "aware-soft"])
def test_rationales_rank_the_planted_traits_first_and_say_which_way(model, train, pool, cli):
    run = train(model, pool, Splitting(repeats=2), spelling=False)
    result = run.rationales()
    assert set(result.traits.index[:2]) == set(result.passing) == set(PLANTED_TRAITS)
    assert result.traits["sd"].notna().all()
    targeted = pool.groups("targeted online")
    assert (
        result.by_value(pool, "targeted online")[["push", "observed"]].diff().loc["yes"] > 0.05
    ).all()
    assert direction_of(result, pool, "targeted online").high == "yes"
    assert result.posts(targeted)["text"][:10].str.contains("general|veiled").all()

    item = result.posts(targeted).index[0]
    fit = next(fit for fit in result.fits if item in fit.held_out.dataset.items.index)
    rows = fit.held_out.dataset.annotations
    annotator = rows["annotator"][rows["item"] == item].iloc[0]
    found = cli.json("rationales", model, "--item", item, "--annotator", annotator, "--panel", 6)
    kept = pd.DataFrame(found["kept"]).set_index("trait")
    assert kept.at["targeted online", "kept"]
    assert (kept["push"][~kept["kept"]] == 0).all() and not kept["kept"].all()
    assert [row["trait"] for row in found["traits"]] == list(result.traits.index)


def test_saliency_is_input_times_gradient():
    torch.manual_seed(0)
    joined, mask = Joined(torch.randn(5, 3), torch.randn(5, 4, 3)), torch.ones(5, 4)
    slopes = torch.autograd.functional.jacobian(lambda m: joined.logits(m).softmax(-1).sum(0), mask)
    expected = slopes.abs().sum(0)
    assert torch.allclose(joined.saliency(), expected / expected.sum(1).mean(), atol=1e-5)


@pytest.mark.slow
def test_the_test_finds_concerns_without_strictness_and_rarely_finds_nothing(pool):
    sarcastic = pool.annotations["item"].map(pool.items["kind"]).isin(["sarcasm", "veiled_insult"])
    mixed = pool.only_annotations(sarcastic)  # each camp flags one of the two kinds
    assert (trait_p_values(mixed, kinds(mixed))[list(PLANTED_TRAITS)] < 0.05).all()
    rng, alarms = np.random.default_rng(0), []
    for seed in range(40):
        unrelated = pool.annotators.set_axis(rng.permutation(pool.annotators.index))
        p = trait_p_values(pool.replace(annotators=unrelated), kinds(pool), seed, permutations=199)
        alarms.append((p < 0.05).any())
    assert np.mean(alarms) <= 0.1


def test_a_missing_value_is_a_state_of_its_own():
    people = pd.DataFrame({"age": [20, 30, 40, None]})
    rows = TraitCoding.of(people, mark_gaps=True).encode(people)
    assert rows[1].tolist() == [0, 0] and rows[3].tolist() == [0, 1]


def test_under_represented_groups_are_named_and_a_panel_is_balanced(pool):
    sides = pool.replace(annotators=pool.annotators.assign(side=["a"] * 54 + ["b"] * 6))
    assert recruiting.recruiting_needs(sides, ["side"])["recruit"].tolist() == [0, 9]
    panel = recruiting.balanced_panel(sides, ["side", "targeted online"], 8)
    assert panel["side"].value_counts().tolist() == [4, 4]
    assert panel["targeted online"].value_counts().min() >= 3


@pytest.mark.slow
def test_models_without_traits_or_rationales_say_so(train, small):
    with pytest.raises(DissensusError, match="learns from the annotators' traits"):
        train("aware", small.replace(annotators=None))
    with pytest.raises(DissensusError, match="gives no rationales"):
        train("majority").rationales()


@pytest.mark.slow
def test_the_word_that_decides_is_highlighted(train, small):
    items = small.items.assign(
        text=small.items["text"].str.split().str[0] + " you know " + small.items.index
    )
    run = train("multi-task", small.replace(items=items.drop(columns="context")))
    pieces = run.highlight("insult you know post").pieces.set_index("word")
    assert pieces["prediction"].idxmax() == "insult"
    whole, without = run.predict(
        pd.DataFrame({"text": ["insult you know post", "you know post"]})
    ).to_dict("records")
    assert pieces.loc["insult", ["prediction", "disagreement"]].tolist() == pytest.approx(
        [whole[key] - without[key] for key in ("probability", "uncertainty")], abs=1e-4
    )


@pytest.mark.slow
def test_rationales_run_on_attitude_scales(train, corpora):
    attitudes = import_files(corpora / "attitudes" / "large_scale.csv", recipe=Recipe(ordinal=True))
    result = train("aware-soft", attitudes.dataset, spelling=False, epochs=2).rationales()
    assert set(result.traits.index) == set(attitudes.dataset.traits)
    assert result.traits[["importance", "from_missing"]].to_numpy().sum() == pytest.approx(
        1, abs=1e-4
    )
    assert result.traits["p"].notna().all()


def pushed(said, pushes, passes=True):
    """Five annotators for each side, who all say its labels, and a model that pushes it so far."""
    sides = {f"{side}{n}": side for side in said for n in range(5)}
    people = pd.DataFrame({"side": sides}).rename_axis("annotator")
    rows = [(str(n), who, a) for who in sides for n, a in enumerate(said[sides[who]]) if a != " "]
    labels = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    dataset = Dataset(labels, Scale("binary", ("0", "1")), annotators=people)
    up = dataset.annotations["annotator"].map(sides).map(pushes).to_numpy(float)[:, None]
    rationale = Rationale(np.ones_like(up), up != 0, np.stack([-up, up], axis=2))
    held_out = held_out_from(dataset, np.full((len(dataset.items), len(sides), 2), 0.5))
    p = pd.Series({"side": 0.01 if passes else 0.5})
    return Rationales.of([Explained(held_out, ["side"], rationale)], p), dataset


def test_the_actual_gap_is_that_between_two_groups_on_the_items_that_they_share():
    said = {"a": "1111110000 1", "b": "1111100000", "c": "          1"}
    result, dataset = pushed(said, {"a": 0.1, "b": -0.1, "c": 0})
    way = direction_of(result, dataset, "side")
    assert (way.push, way.gap, len(way.gaps)) == pytest.approx((0.2, 0.1, 10))
    assert way.gaps.index[0] == "5"
    assert votes_by_group(dataset, way)["5"] == '5 of 5 with "a"; 0 of 5 with "b"'
    assert str(push_finding(result, "side", dataset)) == (
        'Annotators whose "side" is "a" say "1" more often than those with "b": 60% of the time '
        "against 50%, on the 10 posts that both groups labelled."
    )
    assert '"hate"' in str(rationale_finding(result, "hate"))
    for pushes, passes, words in [
        ({"a": -0.1, "b": 0.1, "c": 0}, True, "don't bear that out: 50% of the time against 60%"),
        ({"a": 0.1, "b": 0, "c": -0.1}, True, "no post in common"),
        ({"a": 0.1, "b": -0.1, "c": 0}, False, "may be chance, though one of up to 10%"),
    ]:
        result, dataset = pushed(said, pushes, passes)
        assert words in str(push_finding(result, "side", dataset))


def test_the_share_of_a_push_that_comes_from_blanks():
    def share(push, known, item=(0, 0, 0, 0)):
        return missing_share(np.array(push)[:, None], np.array(known, bool), np.array(item))

    assert share([-1, -1, -1, 3], [1, 1, 1, 0]) == 1  # the others' common push is the blank's too
    assert share([-1, 1, 0, 0], [1, 1, 0, 0]) == 0
    assert share([-2, 0, -1, 3], [1, 1, 1, 0]) == pytest.approx(1 - 0.75 * 1 / (14 / 3))
    assert share([-1, -1, -1, 3], [1, 1, 1, 0], item=range(4)) == 0.75


@pytest.mark.slow
@pytest.mark.parametrize("model", ["aware-hard", "aware-soft"])
def test_a_trait_gets_no_credit_for_who_left_it_blank(model, train):
    """Those who skip "income" flag far more. "side" really matters, and has blanks at random."""
    rng, n = np.random.default_rng(0), np.arange(48)
    skips, side = n % 4 == 0, n // 4 % 2
    traits = {
        "income": pd.Series(np.where(n // 8 % 2, "high", "low")).mask(skips),
        "side": pd.Series(np.where(side, "b", "a")).mask(n % 5 == 0),
    }
    people = pd.DataFrame(traits).rename(index=str).rename_axis("annotator")
    rows = [
        (str(item), str(who), str(int(rng.random() < 0.1 + 0.55 * skips[who] + 0.25 * side[who])))
        for item in range(120)
        for who in rng.choice(n, 16, replace=False)
    ]
    labels = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    items = pd.DataFrame({"text": {str(i): f"post {i}" for i in range(120)}}).rename_axis("item")
    dataset = Dataset(labels, Scale("binary", ("0", "1")), items=items, annotators=people)
    result = train(model, dataset, spelling=False).rationales()
    income, real = result.traits.loc["income"], result.traits.loc["side"]
    assert income["importance"] + income["from_missing"] > real["importance"]
    assert income["importance"] < 0.15 * income["from_missing"]
    assert income["importance"] < 0.05
    if model == "aware-soft":  # the hard gates spend their whole budget on the blanks
        assert real["importance"] > 0.3
    assert result.passing == ["side"]
    assert '"income"' not in str(rationale_finding(result))
    assert blanks_finding(result).figures["traits"] == ["income"]
