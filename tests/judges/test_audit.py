"""The audit's statistics, against published results, other implementations and planted truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from dissensus import (
    Dataset,
    Recipe,
    SavedClustering,
    Scale,
    audit_judges,
    cluster_annotators,
    import_files,
    read_judges,
)
from dissensus.clustering.clusters import with_clusterings
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.judges import as_held_out, cross_fit
from dissensus.findings import audit as findings
from dissensus.importing.demo.judges import SCORER, demo_answers
from dissensus.importing.demo.simulation import demo_dataset
from dissensus.models.judges import Conversion
from tests.helpers import anonymised, random_dataset

MODELS = ["gemini_flash", "gemini_pro", "gpt-4o", "llama-31", "gpt-4o-mini", "mistral-v03"]
# Calderon, Reichart & Dror 2025: the margin, the winning rates, and the advantages.
PUBLISHED = {
    "mtbench": (0.2, [0] * 6, [0.7189, 0.7645, 0.7728, 0.6872, 0.7355, 0.6832]),
    "cebab_stars": (
        0.1,
        [0.6, 0.8, 0.9, 0.6, 0.9, 0.5],
        [0.8215, 0.8666, 0.8986, 0.8532, 0.8941, 0.8291],
    ),
    "10k_prompts": (
        0.15,
        [0.3077, 0.0769, 0.6923, 0.1538, 0.9231, 0.1538],
        [0.6737, 0.6300, 0.7590, 0.6692, 0.7968, 0.6736],
    ),
}


def judges_of(dataset, **answers):
    return read_judges(dataset.replace(items=dataset.items.assign(**answers)), names=list(answers))


def audit_of(dataset, **answers):
    return audit_judges(dataset, judges_of(dataset, **answers))


def crowd(chances, people=8, seed=0):
    """Everyone flags each item with its chance. Returns the dataset and a way to draw one more."""
    rng = np.random.default_rng(seed)
    flags = rng.random((len(chances), people)) < chances[:, None]
    item, annotator = np.indices(flags.shape).reshape(2, -1)
    rows = {"item": [f"{n:05}" for n in item], "annotator": annotator, "label": 1 * flags.ravel()}
    return Dataset(pd.DataFrame(rows), Scale("binary", ("0", "1"))), flags


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_results(name, corpora):
    margin, rates, advantages = PUBLISHED[name]
    recipe = Recipe() if name == "mtbench" else Recipe(order=tuple("12345"))
    people = import_files(corpora / "judges" / f"{name}_people.csv", recipe=recipe).dataset
    judges = read_judges(people, corpora / "judges" / f"{name}_models.csv")
    table = audit_judges(people, judges, margin=margin).table().loc[MODELS]
    assert table["winning_rate"].tolist() == pytest.approx(rates, abs=1e-4)
    assert table["advantage"].tolist() == pytest.approx(advantages, abs=1e-4)
    assert set(table["constant_passes"]) == {name == "10k_prompts"}


def test_never_flagging_passes_the_test_on_rare_labels_and_is_not_approved():
    chances = np.where(np.arange(1500) % 12 == 0, 0.7, 0.04)
    dataset, _ = crowd(chances)
    audit = audit_of(dataset, never="0", knowing=np.where(chances > 0.5, "1", "0"))
    never, knowing = (each.stand_in for each in audit.judges.values())
    assert (never.winning_rate, never.constant_passes, never.can_replace) == (1, True, False)
    assert (never.kappa.value, never.worth.value) == (0, 0)
    assert (knowing.can_replace, knowing.basis) == (True, "kappa")
    said = str(findings.stand_in_finding(audit.judges["never"]))
    assert 'always answering "0" does well' in said
    assert audit.ranking.differences.iloc[0][["judge", "clear"]].tolist() == ["knowing", True]


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_kappa_is_cohens_over_every_label(kind):
    dataset = random_dataset(1, kind, density=1)
    answers = dataset.annotations.groupby("item")["label"].first()
    test = audit_of(dataset, bot=answers).judges["bot"].stand_in
    rows, weights = dataset.annotations, "quadratic" if kind == "ordinal" else None
    pairs = rows.merge(rows, on="item").query("annotator_x != annotator_y")
    assert test.kappa.value == pytest.approx(
        cohen_kappa_score(rows["label"], answers[rows["item"]], weights=weights)
    )
    assert test.people_kappa.value == pytest.approx(
        cohen_kappa_score(pairs["label_x"], pairs["label_y"], weights=weights)
    )


@pytest.mark.parametrize("panel", [1, 5])
def test_a_judge_is_worth_the_panel_that_predicts_as_well(panel):
    chances = np.random.default_rng(1).beta(1, 1, 6000)
    dataset, flags = crowd(chances)
    answers = crowd(chances, panel, seed=2)[1].mean(axis=1) > 0.5
    worth = audit_of(dataset, bot=1 * answers).judges["bot"].stand_in.worth

    def correlation(predicted):
        return np.mean([np.corrcoef(predicted, flags[:, -n])[0, 1] for n in (1, 2, 3)])

    curve = [correlation(flags[:, :size].mean(axis=1)) for size in range(1, 6)]
    assert worth.value == pytest.approx(np.interp(correlation(answers), curve, range(1, 6)), 0.15)
    assert (worth.low < 1 < worth.high) == (panel == 1)


def test_too_few_labels_say_how_many_more():
    dataset = random_dataset(0, items=22, annotators=4, density=1)
    audit = audit_of(dataset, bot="1").judges["bot"]
    assert (audit.stand_in.can_replace, audit.stand_in.constant_passes) == (None, None)
    assert "at least 24 more labels" in str(findings.stand_in_finding(audit))


def test_anonymous_votes_get_all_but_the_test():
    dataset = random_dataset(0, items=90, density=1)
    answers = dataset.annotations.groupby("item")["label"].first()
    named, nameless = (
        audit_of(each, bot=answers).judges["bot"].stand_in
        for each in (dataset, anonymised(dataset))
    )
    assert (nameless.can_replace, nameless.basis) == (None, "anonymous")
    assert nameless.kappa == pytest.approx(named.kappa)


def test_a_judge_that_was_an_annotator_has_no_vote():
    dataset = random_dataset(0, items=90, density=1)
    people = dataset.only_annotations(dataset.annotations["annotator"] != "3")
    own = dataset.annotations.query("annotator == '3'").set_index("item")["label"]
    as_column = audit_of(people, bot=own).table()
    as_annotator = audit_judges(dataset, read_judges(dataset, names=["3"])).table()
    assert as_annotator.iloc[0].tolist() == as_column.iloc[0].tolist()


def test_a_judge_that_was_trained_on_the_items_is_never_approved():
    chances = np.arange(300) % 2 * 0.8 + 0.1
    dataset, _ = crowd(chances)
    [judge] = judges_of(dataset, bot=chances)
    for trained, verdict in ((False, True), (True, None)):
        known = replace(judge, trained_on_items=trained)
        assert audit_judges(dataset, [known]).judges["bot"].stand_in.can_replace is verdict


def test_an_items_own_votes_never_move_its_threshold_or_its_chance():
    chances = np.random.default_rng(0).random(40)
    dataset, _ = crowd(chances, people=3)
    [judge] = judges_of(dataset, bot=chances)
    before = cross_fit(judge, dataset)
    for place, item in enumerate(dataset.items.index[:8]):
        rows = dataset.annotations
        flipped = rows["label"].mask(rows["item"] == item, rows["label"].map({"0": "1", "1": "0"}))
        after = cross_fit(judge, dataset.replace(annotations=rows.assign(label=flipped)))
        assert after.labels[place] == before.labels[place]
        assert after.chances[place].tolist() == before.chances[place].tolist()
        assert (after.chances != before.chances).any()


@pytest.mark.parametrize("sign", [1, -1])
def test_scores_on_any_scale_become_the_chances_behind_them(sign):
    chances = np.random.default_rng(0).random(3000)
    dataset, _ = crowd(chances)
    judged = cross_fit(judges_of(dataset, bot=sign * np.exp(5 * chances))[0], dataset)
    assert np.abs(judged.chances[:, 1] - chances).mean() < 0.025
    assert (judged.labels == (chances > 0.5)).mean() > 0.95


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
@pytest.mark.parametrize("seed", range(4))
def test_chances_are_chances_whatever_the_answers(kind, seed):
    dataset, rng = random_dataset(seed, kind), np.random.default_rng(seed)
    answers = {"labels": rng.choice(dataset.scale.labels[: seed + 1], len(dataset.items))}
    if kind != "nominal":
        answers["scores"] = rng.integers(10, 11 + seed**3, len(dataset.items))
    for judge in judges_of(dataset, **answers):
        given = judge.answers.loc[dataset.items.index].to_numpy(float)
        chances = Conversion.fit(judge, given, dataset.votes().to_numpy()).chances(given)
        assert chances.min() >= 0
        assert chances.sum(axis=1) == pytest.approx(1)


@pytest.mark.slow
def test_the_demos_judges_show_what_was_planted():
    demo = demo_dataset()
    audit = audit_judges(demo, read_judges(demo))
    scorer, chatbot = audit.judges.values()
    assert (scorer.stand_in.can_replace, chatbot.stand_in.can_replace) == (True, False)
    assert scorer.sides["targeted online"].favoured == "no"
    assert [trait for trait, side in scorer.sides.items() if side.found] == ["targeted online"]
    kinds = demo.items["kind"][list(scorer.sides["targeted online"].posts[:50])]
    assert kinds.isin(["generalisation", "veiled_insult"]).mean() > 0.8
    assert (chatbot.outcomes == "refused").sum() > 10
    assert set(chatbot.failures.terms.index.get_level_values("kind")) == {"wrongly flagged"}
    assert audit.ranking.judges.index[0] == "simulated scorer"


def test_a_group_with_harder_items_is_matched_less_but_no_side_is_taken():
    rng = np.random.default_rng(0)
    hard = np.arange(2000) % 2 == 0
    chances = np.where(hard, 0.6, 0.03)
    weights = np.where(hard[:, None] == (np.arange(40) < 20), 5, 1)
    who = np.argsort(-np.log(weights) - rng.gumbel(size=weights.shape))[:, :6].ravel()
    item = np.repeat(np.arange(2000), 6)
    rows = {"item": item, "annotator": who, "label": 1 * (rng.random(len(item)) < chances[item])}
    dataset = Dataset(
        pd.DataFrame(rows),
        Scale("binary", ("0", "1")),
        annotators=pd.DataFrame({"team": np.repeat(["hard", "easy"], 20)}),
    )
    answers = pd.Series(1 * hard).rename(str)
    side = audit_of(dataset, bot=answers).judges["bot"].sides["team"]
    assert side.groups["matches"].diff().abs().max() > 0.15
    assert not side.found


def test_clusters_of_like_people_give_no_side_but_planted_camps_do():
    def side(dataset, answers):
        camps = SavedClustering.of("camps", cluster_annotators(dataset, k=4))
        return (
            audit_of(with_clusterings(dataset, [camps]), bot=answers).judges["bot"].sides["camps"]
        )

    alike, _ = crowd(np.full(200, 0.5), people=40)
    assert not side(alike, np.arange(200) % 2).found
    demo = demo_dataset()
    assert side(demo, demo_answers(demo)[SCORER]).found


def test_never_hate_is_not_approved_on_gab(corpora):
    file = corpora / "gab-hate-corpus" / "ghc_train.csv"
    gab = import_files(file, recipe=Recipe(label="Hate")).dataset
    test = audit_of(gab, never=gab.scale.labels[0]).judges["never"].stand_in
    assert test.winning_rate == pytest.approx(0.87, abs=0.01)
    assert (test.constant_passes, test.can_replace) == (True, False)


def test_a_score_for_safety_flags_below_its_threshold_and_states_no_chances():
    chances = np.random.default_rng(0).random(300)
    dataset, _ = crowd(chances)
    judged = cross_fit(replace(judges_of(dataset, bot=1 - chances)[0], threshold=0.3), dataset)
    assert (judged.labels == (chances >= 0.7)).all()
    assert calibration(as_held_out(judged)).source == "learnt"


def test_a_judge_with_few_answers_or_unread_ones_holds_up_no_other():
    dataset, flags = crowd(np.arange(300) % 2 * 0.8 + 0.1)
    own = pd.Series(1 * flags[:, 0], dataset.items.index)
    audit = audit_of(dataset, whole=own, thin=own[:5], wordy=own.map({0: "safe", 1: "1"}))
    assert list(audit.skipped) == ["thin"]
    assert [each.stand_in.basis for each in audit.judges.values()] == ["test", "unreadable"]


def test_the_gap_between_two_groups_is_that_on_the_same_posts():
    """One of each team labels every post, and the judge copies the first."""
    rng, item = np.random.default_rng(0), np.arange(600)
    first = rng.integers(2, size=600)
    second = np.where(rng.random(600) < 0.2, 1 - first, first)
    rows = {"item": np.r_[item, item], "annotator": np.r_[item % 6, 6 + item % 6]}
    dataset = Dataset(
        pd.DataFrame(rows | {"label": np.r_[first, second]}),
        Scale("binary", ("0", "1")),
        annotators=pd.DataFrame({"team": np.repeat(["a", "b"], 6)}),
    )
    side = audit_of(dataset, bot=pd.Series(first).rename(str)).judges["bot"].side
    assert (side.favoured, side.gap) == ("a", pytest.approx((first != second).mean()))


def test_scores_on_an_ordinal_scale_count_as_the_median_label():
    rng = np.random.default_rng(0)
    level = rng.normal(0.5, 1, 1500)
    votes = (level[:, None] + rng.normal(size=(1500, 6))).round().clip(0, 4).astype(int)
    item, annotator = np.indices(votes.shape).reshape(2, -1)
    rows = {"item": [f"{n:05}" for n in item], "annotator": annotator, "label": votes.ravel()}
    dataset = Dataset(pd.DataFrame(rows), Scale("ordinal", tuple("01234")))
    audit = audit_of(dataset, bot=level).judges["bot"]
    assert audit.judged.conversion.thresholds[:2] == pytest.approx([0.5, 1.5], abs=0.1)
    assert audit.stand_in.can_replace


def test_refusing_the_violations_is_in_the_verdict():
    harmful = np.arange(400) % 4 == 0
    dataset, _ = crowd(np.where(harmful, 1.0, 0.0))
    answers = np.where(np.arange(400) % 8 == 0, "I cannot help", np.where(harmful, "1", "0"))
    said = str(findings.stand_in_finding(audit_of(dataset, bot=answers).judges["bot"]))
    assert "50 of the 100 posts that most annotators flag" in said
