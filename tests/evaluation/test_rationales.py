import numpy as np
import pandas as pd
import pytest
import torch

from dissensus import Dataset, DissensusError, Recipe, Scale, Splitting, import_files
from dissensus.evaluation import recruiting
from dissensus.evaluation.rationales import label_gap, trait_p_values
from dissensus.importing.demo.simulation import PLANTED_TRAITS, simulate
from dissensus.models.kinds.aware import Joined
from dissensus.models.trait_coding import TraitCoding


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


def test_models_without_traits_or_rationales_say_so(train, small):
    with pytest.raises(DissensusError, match="learns from the annotators' traits"):
        train("aware", small.replace(annotators=None))
    with pytest.raises(DissensusError, match="gives no rationales"):
        train("majority").rationales()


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
    assert result.traits["importance"].sum() == pytest.approx(1, abs=1e-4)
    assert result.traits["p"].notna().all()


def test_the_actual_gap_is_that_between_two_groups_on_the_items_that_they_share():
    people = pd.DataFrame({"side": list("abc")}, pd.Index(list("xyz"), name="annotator"))
    said = {"x": "1111110000", "y": "1111100000", "z": "          11"}
    rows = [(str(n), who, a) for who in said for n, a in enumerate(said[who]) if a != " "]
    labels = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    dataset = Dataset(labels, Scale("binary", ("0", "1")), annotators=people)
    assert label_gap(dataset, "side", "a", "b", "1") == pytest.approx((0.1, 10))
    assert label_gap(dataset, "side", "a", "c", "1")[1] == 0
