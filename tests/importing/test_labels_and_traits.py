import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from dissensus import Question, Recipe, Scale, check_health, import_files, measure_agreement
from dissensus.agreement.majority import preview_cuts
from dissensus.importing.guesses.scales import propose_order
from tests.helpers import from_rows, long_table, read
from tests.importing.writers import csv

HEADER = "item,annotator,label\n"


@pytest.mark.parametrize(
    "order",
    [
        "-1, 0, 1, 2",
        "0.5, 2, 10",
        "low, mid, high",
        "Never, Rarely, Sometimes, Often, Always",
        "Strongly disagree, Disagree, Somewhat disagree, Neither agree nor disagree, Agree",
        "very_negative, negative, neutral, positive, very_positive",
        "Not at all offensive, Slightly offensive, Offensive, Very offensive, Extremely offensive",
        "1 - calm, 2 - cross, 10 - furious",
    ],
)
def test_orders_are_proposed(order):
    labels = order.split(", ")
    assert propose_order(sorted(labels)) == tuple(labels)


@pytest.mark.parametrize("labels", [["joy", "anger", "fear"], ["negative", "positive", "mixed"]])
def test_categories_suggest_no_order(labels):
    assert propose_order(labels) is None


def test_decimal_commas_are_numbers():
    rows = "item;annotator;label;height\n1;a;1,0;1,75\n1;b;2,50;1,6\n2;a;3;1,75\n2;b;3,0;1,6\n"
    dataset = read(rows, ordinal=True).dataset
    assert dataset.scale == Scale("ordinal", ("1", "2.5", "3"))
    assert dataset.annotators["height"].tolist() == [1.75, 1.6]


def test_codes_are_renamed_and_abstentions_counted_but_do_not_vote():
    imported = read(
        HEADER + "a,x,1\na,y,2\na,z,9\nb,x,0\n",
        rename={"0": "ok", "1": "rude", "2": "rude"},
        abstain="9",
    )
    assert imported.dataset.votes().to_dict("list") == {"ok": [0, 1], "rude": [2, 0]}
    assert imported.dataset.abstentions.to_numpy().tolist() == [["a", "z", "9"]]
    assert imported.rows.groupby("outcome")["count"].sum().to_dict() == {"abstained": 1, "kept": 3}


def test_what_is_missing_is_listed_and_can_be_changed():
    rows = HEADER + "a,x,NA\na,y,yes\nb,x,no\nb,y,skip\n"
    assert read(rows).missing == {"label": ["NA"]}
    assert read(rows, missing={"label": ["skip"]}).dataset.scale.labels == ("NA", "no", "yes")


@pytest.mark.parametrize("names", ["tone_a,tone_b,tone_c", "a,b,c"])
def test_one_hot_labels_are_one_task(names):
    imported = read(f"item,annotator,{names}\n1,x,1,0,0\n1,y,0,1,0\n2,x,0,0,1\n2,y,1,0,0\n")
    assert [list(task.annotations["label"]) for task in imported.tasks] == [list("abca")]


@pytest.mark.parametrize(
    "cells", [("a|b", "a", "b"), ('"a, b"', "a", "b"), ("\"['a', 'b']\"", "['a']", "['b']")]
)
def test_a_multi_select_is_a_task_for_each_option(cells):
    tasks = read(HEADER + "1,x,{}\n1,y,{}\n2,x,{}\n".format(*cells)).tasks
    assert {task.task: list(task.annotations["label"]) for task in tasks} == {
        "a": ["yes", "yes", "no"],
        "b": ["yes", "no", "yes"],
    }


def test_a_comma_inside_a_label_is_not_a_multi_select():
    assert len(read(HEADER + '1,x,"Yes, clearly"\n1,y,No\n2,x,"Yes, a bit"\n').tasks) == 1


def test_one_order_serves_the_tasks_that_it_fits():
    rows = "item,annotator,harm,spam\n1,x,1,no\n1,y,3,no\n2,x,2,no\n2,y,2,no\n"
    harm, spam = read(rows, label=["harm", "spam"], order=list("123")).tasks
    assert (harm.scale.kind, spam.scale) == ("ordinal", Scale("binary", ("no", "yes")))


@pytest.mark.slow
def test_many_decimal_scores_are_offered_bins_or_interval_alpha_in_small_memory():
    rng = np.random.default_rng(0)
    scores = rng.integers(200, size=6000) / 200
    file = csv({"item": np.arange(6000) // 3, "annotator": np.arange(6000) % 3, "label": scores})
    assert "200 different scores" in import_files(file).warnings[0]
    bins = import_files(file, recipe=Recipe(label_bins=[0.25, 0.5])).dataset.scale
    assert bins == Scale("ordinal", ("0–0.245", "0.25–0.495", "0.5–0.995"))
    dataset = import_files(file, recipe=Recipe(ordinal=True)).dataset
    tracemalloc.start()
    alpha = measure_agreement(dataset).alpha
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    within = scores.reshape(-1, 3).var(axis=1, ddof=1).mean()
    assert (alpha.level, alpha.value) == (
        "interval",
        pytest.approx(1 - within / scores.var(ddof=1)),
    )
    assert peak < 2000 * 200 * 200  # less than a byte for each item and pair of labels


def test_cuts_count_the_majorities_that_they_change():
    cuts = preview_cuts(from_rows("1,1 / 1,1 / 2,1 / 3,1 / 4,4", "1,2,3,4"))
    assert cuts["majorities_changed"].to_dict() == {"2": 1, "3": 0, "4": 0}
    assert cuts["positive_labels"].tolist() == [0.4, 0.3, 0.2]


def two_rounds(shift, seed=0, between=False):
    rng = random.Random(seed)
    rows = [
        (item, f"a{person}", int(rng.random() < item / 60 + shift * (wave == 2)), wave)
        for item in range(30)
        for person in range(12)
        for wave in ([1 + person % 2] if between else [1, 2])
    ]
    return csv(pd.DataFrame(rows, columns=["item", "annotator", "label", "round"]))


def test_rounds_are_a_question_with_self_agreement():
    with pytest.raises(Question, match=r'"round".* agreed with themselves in \d+% of 360') as asked:
        import_files(two_rounds(0))
    assert asked.value.options == ["round=1", "round=2", "round=*"]
    imported = import_files(two_rounds(0), recipe=Recipe(keep={"round": "2"}))
    assert imported.rows.groupby("outcome")["count"].sum().to_dict() == {
        "dropped": 360,
        "kept": 360,
    }
    assert "agreed with themselves" in imported.warnings[0]


@pytest.mark.parametrize("between", [False, True])
def test_a_condition_that_shifts_the_labels_is_warned_of(between):
    def warned(shift, seed):
        imported = import_files(
            two_rounds(shift, seed, between), recipe=Recipe(keep={"round": "*"})
        )
        return any('"1" is chosen more often under "2"' in warning for warning in imported.warnings)

    assert warned(0.4, 0)
    assert not any(warned(0, seed) for seed in range(5))


def test_traits_are_folded_binned_and_merged(small):
    table = pd.get_dummies(long_table(small), columns=["region"], prefix="annotator_region")
    recipe = Recipe(bins={"age": [45]}, merge_below=5, categorical="hours online")
    people, original = import_files(csv(table), recipe=recipe).dataset.annotators, small.annotators
    common = original["region"].map(original["region"].value_counts()) >= 5
    assert people["annotator_region"].equals(
        original["region"].where(common, "other (small groups)")
    )
    assert pd.crosstab(people["age"], original["age"] >= 45).to_numpy().diagonal().sum() == 20
    assert people["hours online"].dtype == "str"


PRIVATE = (
    "item,annotator,label,contact,addr,team\n"
    "1,jo@example.org,0,jo@example.org,192.0.2.1,red\n1,al@example.org,1,al@example.org,192.0.2.2,blue\n"
    "2,jo@example.org,1,jo@example.org,192.0.2.9,red\n2,al@example.org,1,al@example.org,192.0.2.2,blue\n"
)


def test_addresses_are_left_out_and_ids_can_become_pseudonyms():
    plain, masked = read(PRIVATE), read(PRIVATE, pseudonym_key="secret")
    assert '"addr" and "contact"' in plain.warnings[0]
    assert "Consider pseudonyms" in plain.warnings[1]
    stored = long_table(masked.dataset).to_csv() + str(masked.warnings)
    assert "example.org" not in stored
    assert "192.0" not in stored
    assert sorted(masked.dataset.annotators["team"]) == ["blue", "red"]
    assert read(PRIVATE, pseudonym_key="secret").dataset.fingerprint == masked.dataset.fingerprint
    assert read(PRIVATE, pseudonym_key="other").dataset.fingerprint != masked.dataset.fingerprint
    assert "contact" in read(PRIVATE, traits="contact").dataset.traits


def test_the_health_check_says_what_the_data_can_carry(small):
    assert check_health(small).analyses["supported"].tolist() == ["yes"] * 4 + ["partly"]
    health = check_health(from_rows("0,1,- / 0,-,- / -,-,1"))
    assert health.analyses["supported"].tolist() == ["no"] * 5  # one shared item gives no alpha
    assert (health.overlap, health.typical_shared) == (1 / 3, 1)
    health = check_health(from_rows("0,1,-,1 / 0,-,-,1 / -,-,1,-"))
    assert health.analyses["supported"].tolist() == ["partly", "no", "no", "partly", "no"]
