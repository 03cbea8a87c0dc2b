import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from dissensus import Dataset, DissensusError, Policy, read_judges
from dissensus.evaluation.judges import as_held_out, cross_fit
from dissensus.findings.policy import burden_findings, choice_findings, guarantee_finding
from dissensus.findings.record import paragraph
from dissensus.review.guarantee import Team, choose_policy, upper_bound
from dissensus.review.mistakes import burdens, mistakes_by_term
from tests.helpers import held_out_from
from tests.review.simulated_posts import (
    BINARY,
    breaks_with_a_judge,
    draw,
    held_out,
    is_broken,
    sample,
)


@pytest.fixture(scope="module")
def posts():
    return sample(np.random.default_rng(0), 2000)


def test_the_bound_is_clopper_and_pearsons():
    mistakes, of = np.array([0, 3, 40, 9]), np.array([59, 100, 400, 9])
    expected = proportion_confint(mistakes, of, alpha=0.1, method="beta")[1]
    assert upper_bound(mistakes, of, 0.05) == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("bias", [0, 2])
def test_the_guarantee_holds_even_for_an_overconfident_model(bias):
    rng = np.random.default_rng(1)
    population = draw(rng, 200_000, bias=bias)
    chosen = [choose_policy(sample(rng, 800, bias=bias), None, 0.1, 0.15).policy for _ in range(80)]
    assert sum(is_broken(policy, *population) for policy in chosen) <= 8  # 5%, and chance
    assert np.mean([policy.removes and policy.allow_below > 0 for policy in chosen]) > 0.5


def test_the_thresholds_are_the_boldest_that_the_bound_allows(posts):
    choice = choose_policy(posts, max_missed=0.05)
    tried = choice.policy.tried_on(posts)
    missed = len(tried.missed_violations)
    bounds = upper_bound(np.array([missed, missed + 2]), np.full(2, choice.violations), 0.025)
    assert bounds[0] <= 0.05 < bounds[1]
    assert choice.reviewed == pytest.approx((tried.posts["action"] == "review").mean())
    assert "at most 5% of the violations" in str(guarantee_finding(choice.policy))


def test_a_larger_budget_is_used_and_misses_less(posts):
    chosen = [choose_policy(posts, budget=budget) for budget in (0.05, 0.2, 0.5)]
    assert [each.reviewed for each in chosen] == pytest.approx([0.05, 0.2, 0.5], abs=0.01)
    assert all(each.feasible and each.reviewed <= each.budget for each in chosen)
    missed = [len(each.policy.tried_on(posts).missed_violations) for each in chosen]
    assert missed[0] > missed[1] > missed[2]


def test_wishes_that_cannot_be_met_keep_the_ceiling_and_say_what_it_takes(posts):
    team = Team(posts_a_day=10_000, reviewers=3, decisions_a_day=400)
    choice = choose_policy(posts, max_missed=0.02, budget=team.budget)
    assert not choice.feasible
    assert choice.policy == choose_policy(posts, max_missed=0.02).policy
    needed = team.reviewers_for(choice.least_reviewed)
    assert f"takes {needed} reviewers and not 3" in paragraph(*choice_findings(choice, team))
    assert str(guarantee_finding(choice.policy, choice)).startswith("This policy needs more rev")
    for reviewers, feasible in ((needed - 1, False), (needed, True)):
        budget = Team(10_000, reviewers, 400).budget
        again = choose_policy(posts, max_missed=0.02, budget=budget)
        assert str(guarantee_finding(again.policy, again)).startswith("The guarantee") == feasible
        assert choose_policy(posts, max_missed=0.02, budget=budget).feasible == feasible


@pytest.mark.parametrize(("ceiling", "said"), [(0.001, "takes 3,688 violations"), (0, "No test")])
def test_too_few_violations_allow_nothing(posts, ceiling, said):
    choice = choose_policy(posts, max_missed=ceiling)
    assert (choice.feasible, choice.policy.allow_below) == (False, 0)
    assert said in paragraph(*choice_findings(choice))


def test_a_weak_model_is_fit_only_for_ordering():
    choice = choose_policy(sample(np.random.default_rng(0), 2000, skill=0.3), max_missed=0.05)
    assert not choice.policy.removes
    assert "only for ordering a queue" in paragraph(*choice_findings(choice))


def test_a_threshold_of_one_removes_nothing_and_a_percentage_is_no_share(posts):
    assert (
        Policy("hate", remove_from=1).apply(np.array([[0.0, 1.0]]), BINARY)["action"][0] == "review"
    )
    with pytest.raises(DissensusError, match="ceiling is a share"):
        choose_policy(posts, max_missed=5)


def test_the_group_whose_flags_go_unheard_is_found():
    rng, people = np.random.default_rng(0), [f"p{n:02}" for n in range(20)]
    rows = pd.MultiIndex.from_product([range(100, 300), people], names=["item", "annotator"])
    rows = rows.to_frame(index=False)
    blatant, veiled = (
        rows["item"] < 140,
        rows["item"].between(140, 179) & (rows["annotator"] < "p06"),
    )
    flags = (blatant | veiled) ^ (rng.random(len(rows)) < 0.05)
    traits = pd.DataFrame({"targeted": ["yes"] * 6 + ["no"] * 14, "idle": ["a", "b"] * 10}, people)
    dataset = Dataset(rows.assign(label=np.where(flags, "hate", "fine")), BINARY, annotators=traits)
    harm = np.where(np.arange(200) < 40, 0.5, 0.1)[:, None].repeat(20, axis=1)
    tested = held_out_from(dataset, np.stack([1 - harm, harm], axis=2))
    [found] = burden_findings(burdens(Policy("hate"), tested, dataset))
    assert (found.trait, found.groups, found.verdict) == ("targeted", ["yes"], "found")
    assert found.figures["share"] == pytest.approx((38 + 6) / (38 + 38 + 6), abs=0.04)
    assert all("140" <= item < "180" for item in found.items[:30])


def test_wrongful_removals_are_counted_by_term():
    texts = ["a nurse came"] * 20 + ["a teenager came"] * 20
    tested = held_out(np.zeros(40, int), np.repeat([0.1, 0.9], 20), text=texts)
    rates = mistakes_by_term(Policy("hate").tried_on(tested).posts, ["nurse", "teenager"])
    assert rates.false_positives["rate"].to_dict() == {"nurse": 0, "teenager": 1}


@pytest.mark.slow
def test_the_command_chooses_saves_and_exports_a_policy(train, cli, workspace, tmp_path):
    run = train()
    low, high = (cli.json("routing", run.name, "--budget", b)["policy"] for b in (0.1, 0.5))
    assert low["allow_below"] > high["allow_below"]
    assert cli.json("routing", run.name, "--max-missed=0.001")["feasible"] is False
    team = "--posts-a-day=100", "--reviewers=2", "--pace=100"
    assert "Your team can" in cli.text("routing", run.name, *team, "--max-missed=0.5", "--save=p")
    assert "not two of those" in cli.error("routing", run.name, "--policy=p", "--allow-below=0.3")
    assert "The policy wrongly" in cli.text("bias", run.name, "--run", run.name, "--policy=p")
    workspace.runs.export(run.name, tmp_path / "run.zip")
    copy = workspace.runs.load(tmp_path / "run.zip")
    assert workspace.policies.get(copy, "p") == workspace.policies.get(run, "p")
    assert cli.json("routing", copy.name, "--policy=p")["policy"]["max_missed"] == 0.5


@pytest.mark.slow
def test_the_guarantee_holds_for_a_judge_that_gives_only_labels():
    rng = np.random.default_rng(0)
    assert sum(breaks_with_a_judge(rng, 600) for _ in range(40)) <= 2


def test_a_policy_is_tried_on_the_chances_that_a_judges_answers_get_on_new_posts():
    rng = np.random.default_rng(0)
    violation = rng.random(300) < 0.3
    flags = (violation ^ (rng.random(300) < 0.1)).astype(int)
    vendor = np.take(BINARY.labels, flags)
    dataset = held_out(violation.astype(int), np.zeros(300), vendor=vendor).dataset
    judged = cross_fit(read_judges(dataset, names=["vendor"])[0], dataset)
    harm = Policy("hate").tried_on(as_held_out(judged)).posts["harm"]
    assert harm.to_numpy() == pytest.approx(judged.conversion.chances(np.eye(2))[flags, 1])
