"""What a run is said to be good for, on predictions whose mistakes are planted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix

from dissensus import Dataset, Scale
from dissensus.evaluation.comparison import ScoredFits, compare
from dissensus.evaluation.fitness import measure_fitness
from dissensus.evaluation.mistakes import find_mistakes, mispredicted
from dissensus.findings.fitness import fitness_finding, fitness_note
from dissensus.findings.models import comparison_finding
from dissensus.models.baselines import MAJORITY
from tests.helpers import anonymised, from_rows, held_out_from, random_held_out

IRONY = Scale("binary", ("plain", "ironic"))


def labelled(truth, scale=IRONY):
    """Posts with one annotator's label each."""
    labels = np.array(scale.labels)[np.asarray(truth, int)]
    rows = {"item": np.arange(len(truth)) + 10_000, "annotator": "a", "label": labels}
    return Dataset(pd.DataFrame(rows), scale)


def predicted(dataset, chances):
    """Every voter gives each post these chances: of the positive label, or of each label."""
    chances = np.asarray(chances, float)
    chances = np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances
    voters = len(dataset.annotators)
    return held_out_from(dataset, np.repeat(chances[:, None], voters, axis=1), by_vote=False)


def planted(found, missed, wrong, left):
    """So many posts of each kind. Those that it misses still rank above those that it leaves."""
    sizes = found, missed, wrong, left
    truth, chances = np.repeat([1, 1, 0, 0], sizes), np.repeat([0.9, 0.4, 0.6, 0.1], sizes)
    return predicted(labelled(truth), chances)


def said(held_out, flagged=None):
    return str(fitness_finding("r", measure_fitness([held_out], flagged), held_out))


def test_a_run_that_misses_nearly_everything_says_so_first_and_is_not_praised_after():
    run, baseline = planted(7, 181, 3, 1809), planted(0, 188, 100, 1712)
    assert said(run) == (
        'The model "r" finds 7 of the 188 test posts that most annotators labelled "ironic" (4%), '
        "and 3 of its 10 flags are wrong (30%). Use it to order a queue for people to review, not "
        "to act alone."
    )
    assert str(fitness_note(measure_fitness([run]), run)).startswith(
        "The fifth of the posts that it ranks highest holds 188 of the 188 to find (100%, likely "
        "98% to 100%), where a random fifth holds 20%. On more posts like these, it would likely "
        "find 2% to 7%, and 11% to 60% of its flags would be wrong. It was tested on 2,000 posts"
    )
    comparison = compare({"r": ScoredFits([run]), "b": ScoredFits([baseline])}, ["b"], IRONY)
    second = str(comparison_finding(comparison, run="r", use="ordering a queue"))
    assert "a real gain on this score, but doesn't make it fit to act alone" in second
    assert "F1" not in second
    named = compare({"r": ScoredFits([run]), MAJORITY: ScoredFits([baseline])}, [MAJORITY], IRONY)
    assert str(comparison_finding(named)).count("baseline") == 1
    assert str(comparison_finding(comparison, "majority_f1")).startswith("With thresholds tuned")


@pytest.mark.parametrize("kind", ["binary", "ordinal"])
def test_counts_match_scikit_learn_and_intervals_the_score_test(kind):
    held_out = random_held_out(kind, items=300)
    dataset, pool = held_out.dataset, held_out.prediction.pool
    rows, upper = dataset.annotations, list(dataset.scale.upper_half)
    share = rows["label"].isin(upper).groupby(rows["item"]).mean().to_numpy()
    flags = pool.label >= len(dataset.scale) / 2
    (left, wrong), (missed, found) = confusion_matrix(
        *(x[share != 0.5] for x in (share > 0.5, flags))
    )
    fitness = measure_fitness([held_out])
    assert (fitness.found.count, fitness.found.of) == (found, found + missed)
    assert (fitness.wrong_flags.count, fitness.wrong_flags.of) == (wrong, wrong + found)
    assert (fitness.others_flagged.of, fitness.undecided) == (wrong + left, (share == 0.5).sum())
    top = pd.Series(pool.shares[:, -len(upper) :].sum(axis=1)).nlargest(60).index
    assert fitness.in_top_fifth.count == (share[top] > 0.5).sum()
    ends = np.array([fitness.found.low, fitness.found.high])
    z = abs(fitness.found.share - ends) / np.sqrt(ends * (1 - ends) / fitness.found.of)
    assert z == pytest.approx(stats.norm.ppf(0.975))


@pytest.mark.parametrize(
    ("sizes", "use", "words"),
    [
        ((190, 10, 4, 800), "acting alone", "it can act alone"),
        ((19, 1, 0, 80), "ordering a queue", "0 of its 19 flags"),  # as good, but on few posts
        ((0, 50, 0, 450), "ordering a queue", "It flags no post."),
        ((980, 0, 20, 0), "nothing shown", "isn't yet shown"),  # it flags everything
        ((9, 0, 0, 500), "too few", "too few such posts"),
        ((500, 0, 0, 9), "too few", "too few other posts"),
        ((0, 0, 1, 99), "too few", 'no test post that most annotators labelled "ironic"'),
    ],
)
def test_advice_rests_on_the_intervals(sizes, use, words):
    assert measure_fitness([planted(*sizes)]).use == use
    assert words in said(planted(*sizes))
    held_out = planted(*sizes)
    assert "nan" not in said(held_out) + str(fitness_note(measure_fitness([held_out]), held_out))


def test_a_model_that_knows_nothing_is_seldom_recommended_even_if_violations_come_first():
    dataset, rng = labelled(np.arange(200) < 30), np.random.default_rng(0)
    assert measure_fitness([predicted(dataset, np.full(200, 0.1))]).use == "nothing shown"
    uses = [measure_fitness([predicted(dataset, rng.random(200))]).use for _ in range(40)]
    assert uses.count("nothing shown") >= 39


def test_ties_anonymous_votes_and_aggregated_labels():
    dataset, chances = from_rows("1,1,0,0 / 1,0,0,0"), [0.9, 0.9, 0.9, 0.1]
    dropped = predicted(dataset, chances)
    assert "finds 1 of the 1 test post that most" in said(dropped)
    assert "1 of its 2 flags is wrong" in said(dropped)
    assert "no majority (1)" in str(fitness_note(measure_fitness([dropped]), dropped))
    positive = said(predicted(dataset.with_ties("positive"), chances))
    assert "2 of the 2 test posts that half or more" in positive
    assert said(predicted(anonymised(dataset), chances)) == said(dropped)
    items = dataset.items.assign(label=["1", "1", "0", "0"])
    aggregated = Dataset(dataset.annotations[:0], dataset.scale, items=items, task="Hate")
    only = said(replace(dropped, dataset=aggregated))
    assert '2 of the 2 test posts labelled "1" for "Hate"' in only


def test_a_long_scale_names_a_stretch_of_labels():
    truth = np.arange(101)
    held_out = predicted(labelled(truth, Scale("ordinal", map(str, truth))), np.eye(101))
    assert '50 of the 50 test posts that most annotators labelled from "51" to "100"' in said(
        held_out
    )
    assert '2 test posts that most annotators labelled "0" or "1"' in said(held_out, ["0", "1"])


def test_without_violations_it_is_set_against_guessing():
    truth = np.repeat([0, 1, 2, 3], [200, 100, 40, 2])
    dataset = labelled(truth, Scale("nominal", ("calm", "joy", "{fear}", "awe")))
    partly = predicted(dataset, np.eye(4)[np.where(truth < 2, truth, 0)])
    assert said(partly) == (
        'The model "r" predicts the majority label of 300 of 342 test posts (88%), where always '
        'guessing "calm" would get 200 right (58%). It seldom finds "{fear}" (0 of 40 posts). Use '
        "it to suggest labels that people check, not to label posts alone."
    )
    note = str(fitness_note(measure_fitness([partly]), partly))
    assert "right on 84% to 91%, and guessing on 53% to 64%" in note
    a_little = np.where(np.arange(342) < 203, truth, 0)
    for labels, use in [(truth, "acting alone"), (0 * truth, "nothing shown")]:
        assert measure_fitness([predicted(dataset, np.eye(4)[labels])]).use == use
    assert measure_fitness([predicted(dataset, np.eye(4)[a_little])]).use == "nothing shown"
    assert measure_fitness([partly], ["joy"]).found.count == 100


def test_repeats_give_a_range_and_never_count_a_post_twice():
    repeats = [planted(10, 30, 0, 60), planted(20, 20, 0, 60)]
    fitness = measure_fitness(repeats)
    assert (fitness.found.count, fitness.found.of) == (10, 40)
    assert "it finds from 25% to 50%" in str(fitness_note(fitness, repeats[0]))


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_the_posts_behind_the_errors_are_those_that_were_counted(kind):
    held_out = random_held_out(kind, items=100)
    fitness = measure_fitness([held_out])
    posts = find_mistakes(held_out, fitness.flagged)
    assert len(posts.missed) == fitness.found.of - fitness.found.count
    assert len(posts.wrong_flags) == fitness.wrong_flags.count
    assert len(posts.wrong) == fitness.right.of - fitness.right.count


def test_an_annotators_mispredicted_posts():
    held_out = predicted(from_rows("1,0,0,1 / 1,0,1,0"), [0.9, 0.9, 0.9, 0.1])
    first, second = held_out.dataset.annotators.index
    both = mispredicted(held_out, [first, second])
    assert both["labels_wrong"].to_dict() == {"i001": 2, "i002": 1, "i003": 1}
    assert mispredicted(held_out, [second])["predicted"].to_dict() == {"i001": "1"}
    assert mispredicted(held_out, []).empty


def test_a_verdict_can_name_its_task():
    held_out = planted(20, 20, 0, 60)
    finding = fitness_finding("r", measure_fitness([held_out]), held_out)
    assert str(finding.on_task("{irony}")) == f'Task "{{irony}}": {finding}'
    assert finding.on_task(None) == finding
