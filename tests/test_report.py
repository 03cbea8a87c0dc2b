"""The report: the library's own figures, nobody given away, and users' text kept literal."""

import html
import json
import re
import shutil
from dataclasses import replace
from functools import partial
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest

from dissensus import Dataset, DissensusError, Scale, Settings, View
from dissensus.agreement.kappa import measure_agreement
from dissensus.agreement.release import split_by
from dissensus.bias.terms import measure_terms
from dissensus.clustering import verdict
from dissensus.clustering.clusters import SavedClustering, cluster_annotators
from dissensus.clustering.representations import METHODS
from dissensus.clustering.verdict import judge_clusters
from dissensus.data.view import Selection
from dissensus.evaluation import groups as performance
from dissensus.figures.agreement import BIN
from dissensus.findings.agreement import alpha_finding, majority_finding
from dissensus.findings.bias import terms_finding
from dissensus.findings.clusters import verdict_finding
from dissensus.findings.fitness import fitness_finding
from dissensus.findings.groups import gap_finding, rates_finding
from dissensus.findings.models import F1_HEADING, comparison_finding
from dissensus.findings.rationales import rationale_finding
from dissensus.findings.record import Finding
from dissensus.findings.release import judge_release
from dissensus.publish import report as sections
from dissensus.publish.privacy import Privacy, PublicTrait, with_public_names, withheld
from dissensus.publish.report.blocks import Bullets, Column, Facts, Question, Table, Text
from dissensus.workspace.report import report_html
from dissensus.workspace.run import compare_runs
from tests.helpers import from_rows, random_dataset

MARKUP = "</script><img src=x>**b** $x$ {{1}}"


class Report(HTMLParser):
    """A report taken apart. `content` is all of it but its code."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.words, self.rows, self.charts, self.scripts = [], [], [], [], 0
        self.feed(page)
        self.text = " ".join(" ".join(self.words).split())
        self.content = re.sub(r"<(script|style)>.*?</\1>", "", page, flags=re.S)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, data):
        tag, attributes = self.tags[-1] if self.tags else ("", {})
        if not data.strip() or tag == "style":
            return
        if tag == "script" and attributes:
            self.charts.append(json.loads(data))
        elif tag == "script":
            self.scripts += 1
        else:
            self.words.append(data)
            if tag in ("td", "th"):
                self.rows[-1].append(data)

    def rows_of(self, name):
        return [row[1:] for row in self.rows if row[0] == name]


@pytest.fixture(autouse=True)
def few_shuffles(monkeypatch):
    """The fewest that can show a cluster to be real."""
    monkeypatch.setattr(verdict, "cluster_shuffles", partial(verdict.cluster_shuffles, shuffles=19))


@pytest.fixture(autouse=True)
def findings_are_screened(monkeypatch):
    """No section may turn a finding on annotators into words before the rule has seen it."""
    why_not, wording = sections.or_why_not, Finding.__str__

    def refuse(finding):
        assert not (finding.groups or finding.annotator or finding.rests_on), finding.kind
        return wording(finding)

    def guarded(blocks):
        with monkeypatch.context() as patch:
            patch.setattr(Finding, "__str__", refuse)
            return list(why_not(blocks))

    monkeypatch.setattr(sections, "or_why_not", guarded)


@pytest.fixture
def no_clusters(monkeypatch):
    """Every pool is too large to cluster, which is the slowest section."""
    monkeypatch.setitem(METHODS, "lean", replace(METHODS["lean"], most_annotators=2))


@pytest.fixture
def report_on(workspace):
    def report_on(dataset, name="study", clustering=None):
        workspace.datasets.save(name, dataset, warnings=['"worker-00" labelled an item twice.'])
        if clustering:
            workspace.clusterings.save(dataset, clustering)
        return Report(report_html(workspace, View(name)))

    return report_on


def camps(sizes, **traits):
    """Camps of these sizes, each with its own view of 60 items; the first flags least."""
    rng = np.random.default_rng(0)
    views = rng.random((len(sizes), 60)) < np.linspace(0.2, 0.8, len(sizes))[:, None]
    grid = np.repeat(views, sizes, axis=0) ^ (rng.random((sum(sizes), 60)) < 0.05)
    people = pd.Index([f"worker-{n:02}" for n in range(sum(sizes))], name="annotator")
    labels = pd.DataFrame(np.where(grid, "yes", "no"), people).rename_axis(columns="item")
    return Dataset(
        labels.stack().rename("label").reset_index(),
        Scale("binary", ("no", "yes")),
        annotators=pd.DataFrame(traits, people),
    )


@pytest.mark.slow
def test_its_figures_are_the_librarys(workspace, small, train, tiny_encoder):
    people = small.annotators[["targeted online", "age"]]
    dataset = small.only_items(small.items.index[:150]).replace(annotators=people, ratings=None)
    run, clustering = train("aware", dataset, epochs=1), cluster_annotators(dataset, k=2)
    shutil.copytree(run.folder, run.folder.with_name("torn"), ignore=shutil.ignore_patterns("fits"))
    saved = SavedClustering.of("camps", clustering)
    for each in (saved, replace(saved, name="stale", members={})):
        workspace.clusterings.save(dataset, each)
    report = Report(report_html(workspace, View(run.spec.dataset)))

    agreement = measure_agreement(dataset)
    release, comparison = judge_release(dataset, agreement), compare_runs([run])
    split = split_by(dataset, agreement, release, "targeted online")
    for sentence in [
        release.answer,
        alpha_finding(agreement.alpha),
        majority_finding(agreement),
        gap_finding(split),
        rates_finding(split, dataset.scale),
        verdict_finding(clustering, judge_clusters(dataset, clustering), dataset.scale),
        fitness_finding(run.name, run.fitness(), run.held_out()),
        comparison_finding(comparison, run=run.name, use=run.fitness().use),
        rationale_finding(run.rationales()),
        terms_finding(measure_terms(dataset)),
        "Simulated data",
        'The run "aware" is damaged',
        "no longer give the clusters that were saved",
    ]:
        assert str(sentence) in report.text
    assert report.rows_of("age")[1][:2] == [f"{p:.3f}" for p in release.traits.loc["age"].iloc[3:5]]
    assert report.rows_of("yes")[1][1] == f"{split.kappas.groups.at['yes', 'mean_kappa']:.3f}"
    counts, errors, f1 = (row[0] for row in report.rows_of(run.name))
    assert counts.startswith(f"{run.fitness().found.count} of {run.fitness().found.of}")
    assert errors == f"{run.evaluate().individual_error:.3f}"
    assert f1 == f"{run.evaluate().individual_f1:.3f}"
    assert report.text.index("F1") == report.text.index(F1_HEADING)

    [bars] = [c["data"][0] for c in report.charts if c["data"][0].get("width") == 0.94 * BIN]
    kappas = np.repeat(bars["x"], bars["y"])
    assert kappas == pytest.approx(sorted(agreement.kappa), abs=0.025)
    assert not set(bars["x"]) & set(agreement.kappa)
    private = [*dataset.annotators.index, *dataset.items["text"], tiny_encoder]
    assert [each for each in private if each in html.unescape(report.content)] == []


@pytest.mark.slow
def test_small_groups_and_clusters_are_not_given_away(report_on):
    dataset = camps(
        [12, 8, 6, 2],
        faith=["common"] * 12 + ["usual"] * 8 + ["lesser"] * 6 + ["Zoroastrian"] * 2,
        income=20_011.5 + 1_013 * np.arange(28),
        badge=[f"worker-{n:02}" for n in range(28)],
    )
    everyone = Selection(where={"annotator": list(dataset.annotators.index)})
    clustering = cluster_annotators(dataset, k=4)
    names = {n: f"camp of {size}" for n, size in clustering.sizes.items()}
    report = report_on(dataset, clustering=SavedClustering.of("c", clustering, names, everyone))

    incomes = [str(int(income)) for income in dataset.annotators["income"]]
    secrets = ["worker-", "Zoroastrian", "\ue000", "\\ue000", "camp of 2", "camp of 6", *incomes]
    assert [secret for secret in secrets if secret in report.content] == []
    # With a count for "lesser", the total would give that of the small group.
    assert report.rows_of("lesser + (small groups)")[0][0] == "8"
    assert report.rows_of("lesser") == []
    assert '"lesser"' not in report.text
    assert "Lean gives 4 clusters." in report.text
    assert sorted(row[1] for row in report.rows if "camp of" in row[0]) == ["12", "8"]
    by_cluster = [c for c in report.charts if "camp of" in json.dumps(c["layout"])]
    assert {x for c in by_cluster for bar in c["data"] for x in bar["x"]} - {None} == {12, 8}
    assert report.text.count('By "faith", 8 annotators share one row') == 2
    assert report.text.count('By "badge", no group can be shown') == 2


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ("sarcasm", True),
        ("worker-03", False),
        ("pineapple again", False),
        ("pineapple " * 5, False),
    ],
    ids=["a kind", "an annotator", "a post", "long"],
)
def test_a_camps_posts_are_named_only_by_a_public_column(report_on, monkeypatch, value, named):
    monkeypatch.setattr(sections, "SECTIONS", {"Clusters": sections.SECTIONS["Clusters"]})
    rng, theirs = np.random.default_rng(0), np.arange(90) % 3 == 0
    grid = (rng.random(90) < 0.5) & ~theirs | (np.arange(16) < 8)[:, None] & theirs
    rows = " / ".join(
        ",".join(map(str, row)) for row in (grid ^ (rng.random(grid.shape) < 0.05)) * 1
    )
    dataset = from_rows(rows)
    labels = dataset.annotations.replace({"annotator": {"a003": "worker-03"}})
    texts = np.where(theirs, "pineapple again", "apples again")
    items = dataset.items.assign(text=texts, kind=np.where(theirs, value, "other"))
    dataset = dataset.replace(annotations=labels, items=items, annotators=None)
    report = report_on(
        dataset, clustering=SavedClustering.of("c", cluster_annotators(dataset, k=2))
    )
    assert "2 real camps" in report.text
    assert ('Stand out on posts whose kind is "sarcasm"' in report.text) == named
    assert ("read those on the Clusters page" in report.text) != named
    assert "pineapple" not in report.content
    assert "worker-" not in report.content


def test_findings_on_a_pool_too_small_to_test_name_no_group(report_on, no_clusters):
    dataset = camps([4, 3], school=["Stoic"] * 4 + ["Cynic"] * 3)
    assert "Cynic" in str(judge_release(dataset, measure_agreement(dataset)).left_out)
    report = report_on(dataset)
    assert not re.search("Stoic|Cynic|\ue000", report.content)
    assert 'By "school", the majority leaves a group out. The details are withheld.' in report.text


@pytest.mark.slow
@pytest.mark.parametrize("name", ["x" * 80, 'the "best"\nschool', "{groups[0]} {0}", 'By "school"'])
def test_odd_names_do_not_let_an_overruled_group_through(report_on, no_clusters, name):
    dataset = camps([4, 3], **{name: [f"Stoic {name}"] * 4 + [f"Cynic {name}"] * 3})
    assert "is overruled on" in str(judge_release(dataset, measure_agreement(dataset)).left_out)
    report = report_on(dataset)
    assert not re.search("Stoic|Cynic|\ue000|is overruled on", report.content)
    assert "the majority leaves a group out. The details are withheld." in report.text


def test_a_gap_does_not_give_the_kappa_of_a_withheld_group_that_it_leaves_unnamed(
    report_on, no_clusters
):
    """The worst group's kappa is in the table, and with the gap it would give the best's."""
    dataset = camps([18, 8], team=["best"] * 6 + ["tiny"] * 2 + ["mixed"] * 18)
    said = judge_release(dataset, measure_agreement(dataset)).left_out[0]
    assert said.startswith(
        'The majority sides least with annotators whose "team" is "mixed" (by 0.'
    )
    report = report_on(dataset)
    assert (report.rows_of("best"), len(report.rows_of("mixed"))) == ([], 2)
    assert said not in report.text
    assert 'By "team", the majority leaves a group out. The details are withheld.' in report.text


def test_people_with_a_few_labels_do_not_hide_a_small_group(report_on, no_clusters):
    """Others' rate on the same items, less that of "south", would be the small school's."""
    dataset = camps([14, 12, 3], school=["north"] * 14 + ["south"] * 12 + ["tiny"] * 3)
    added = pd.DataFrame({"item": ["0", "1"], "annotator": ["ann", "bo"], "label": "yes"})
    report = report_on(dataset.replace(annotations=pd.concat([dataset.annotations, added])))
    assert report.rows_of("south")[-1][-2:] == ["withheld", "withheld"]
    assert "withheld" not in report.rows_of("north")[-1]


@pytest.mark.slow
def test_a_chart_does_not_give_away_the_cluster_of_a_few_who_are_excluded(workspace):
    dataset = camps([12, 12], team=["a"] * 12 + ["b"] * 12)
    workspace.datasets.save("study", dataset)
    clustering = cluster_annotators(dataset, k=2)
    workspace.clusterings.save(dataset, SavedClustering.of("camps", clustering))

    def sizes_charted(*excluded):
        report = Report(
            report_html(workspace, View("study", selection=Selection(exclude=excluded)))
        )
        charts = [chart for chart in report.charts if "Cluster " in json.dumps(chart["layout"])]
        return {x for chart in charts for bar in chart["data"] for x in bar["x"]} - {None}

    assert sizes_charted() == {12}
    assert 10 not in sizes_charted("worker-00", "worker-01")


def test_the_rule_reaches_a_finding_in_any_block(report_on, monkeypatch):
    secrets = [
        Finding("new", "Secret {groups:quoted}.", trait="team", groups=["few"]),
        Finding("new", "Secret {groups:quoted}.", trait="no such trait", groups=["many"]),
        Finding("new", "Secret {annotator}.", annotator="worker-00"),
        Finding("new", "Secret mean.", rests_on=["worker-00", "worker-01"]),
    ]
    public = Finding("new", "Public {groups:quoted}.", trait="team", groups=["many"])
    blocks = [
        *map(Text, secrets),
        Text(["First.", *secrets, public]),
        Bullets("Title", tuple(secrets)),
        Facts(dict(enumerate(secrets))),
        Question("Title", secrets, "Prompt"),
        Table.of(pd.DataFrame({"cell": secrets}), "Row", cell=Column("Cell")),
    ]
    monkeypatch.setattr(sections, "SECTIONS", {"New": lambda inputs: iter(blocks)})
    report = report_on(camps([13], team=["many"] * 8 + ["few"] * 3 + ["rare"] * 2))
    assert "Secret" not in report.content
    assert report.text.count("A finding is withheld") == 6 * len(secrets)
    assert 'Public "many".' in report.text


@pytest.mark.slow
@given(
    st.dictionaries(st.text(min_size=1, max_size=70), st.integers(1, 9), min_size=1, max_size=4),
    st.text(min_size=1),
    st.randoms(use_true_random=False),
)
def test_no_published_finding_gives_a_few_people_away(sizes, trait, random):
    values = [name for name, size in sizes.items() for _ in range(size)]
    dataset = from_rows(" / ".join(["0,1"] * len(values)), traits={trait: values})
    people = list(dataset.annotators.index)
    excluded = random.sample(people[1:], random.randint(0, len(people) // 3))
    whole, traits = with_public_names(dataset, View(selection=Selection(exclude=excluded)))
    groups, behind = whole.groups(trait), random.sample(people, random.randint(1, len(people)))
    about = {"trait": trait, "rests_on": behind, "figures": {"figure": 12345}}
    findings = [Finding("any", "{figure}", groups=[name], **about) for name in set(groups[behind])]
    shown = [f.groups[0] for f in findings if "12345" in str(Privacy(traits).published(f))]
    for among in (groups[behind], groups.drop(excluded)):
        assert all((among == name).sum() >= 5 for name in shown)
        assert not shown or not 0 < (~among.isin(shown)).sum() < 5


def test_filters_that_leave_a_few_annotators_get_no_report(workspace):
    everyone = workspace.datasets.load("demo").annotators.index
    with pytest.raises(DissensusError, match="fewer than 5 annotators"):
        report_html(workspace, View(selection=Selection(exclude=everyone[4:])))


@pytest.mark.slow
def test_the_report_follows_and_states_its_view(cli, workspace, tmp_path):
    ages = [20, 21, 22, 23, 24, 25, 31, 32, 33, 34, 35, 36, 41, 42, 43, 44, 45, 46, *range(51, 57)]
    teams = ["wide"] * 10 + ["shrinks"] * 6 + ["other"] * 8
    dataset = camps([12, 12], age=ages, team=teams)
    dataset = dataset.replace(items=dataset.items.assign(batch=["early", "late"] * 30))
    workspace.datasets.save("study", dataset)
    saved = SavedClustering.of("camps", cluster_annotators(dataset, k=2))
    workspace.clusterings.save(dataset, saved)
    selection = Selection(where={"batch": "early"}, exclude=["worker-11", "worker-12"])
    options = "--where", "batch=early", "--exclude", "worker-11,worker-12", "--ties", "positive"
    cli.text("report", "study", "--out", tmp_path / "report.html", *options)
    report = Report((tmp_path / "report.html").read_text(encoding="utf-8"))

    part = View(selection=selection, ties="positive").apply(dataset)
    agreement = measure_agreement(part)
    assert agreement.tied_items
    for sentence in [
        "Filters: batch is early; without 2 annotators · tied items count as positive",
        f"In view: {part.describe()}",
        majority_finding(agreement),
        f"{agreement.tied_items}, counted as positive",
        "Lean gives 2 clusters of 12 and 12 annotators.",
        "These clusters follow their own filters (none).",
    ]:
        assert str(sentence) in report.text
    assert not re.search("worker-|shrinks|\ue000", report.content)
    bins = ["under 30", "30 to under 40", "40 to under 50", "50 and over"]
    assert [report.rows_of(name)[0][0] for name in bins] == ["6", "5", "5", "6"]


@pytest.mark.slow
def test_whom_a_run_serves_is_the_commands_verdict_whatever_the_view(
    cli, workspace, small, tiny_encoder, inline_jobs, no_clusters, monkeypatch
):
    people = list(small.annotators.index)
    traits = {f"t{n}": np.random.default_rng(n).permutation(list("ab") * 10) for n in range(4)}
    dataset = small.replace(annotators=pd.DataFrame(traits, people), ratings=None)
    workspace.datasets.save("study", dataset)
    settings = Settings(model="pooled", encoder=tiny_encoder, device="cpu", epochs=1)
    own = View("study", selection=Selection(where={"annotator": people[1:]}))
    workspace.runs.start("own", own, settings).wait()
    workspace.runs.start("newer", "study", settings).wait()
    # Each annotator's error is set so that "t0" stands out, but only before the correction.
    errors = pd.Series(np.resize([0.1, 0.2, 0.3], 20), people) + 0.03 * (traits["t0"] == "a")
    scores = performance.annotator_scores
    monkeypatch.setattr(performance, "annotator_scores", lambda *a: scores(*a).assign(error=errors))
    results, pool = workspace.runs.get("own").results(), workspace.open(own)
    alone = pool.replace(annotators=pool.annotators[["t0"]])
    p = [
        performance.performance_by_trait(results.held_out, results.baseline, each)["t0"].p
        for each in (alone, pool)
    ]
    assert p[0] <= 0.05 < p[1]

    view = View("study", selection=Selection(exclude=people[-2:]), run="own")
    report = Report(report_html(workspace, view))
    said = report.rows_of("t0")[-1][0]
    assert said.startswith("No group is clearly served worse. It may be chance that")
    assert 'annotators whose "t0" is "a"' in said
    assert said in cli.text("evaluate", "own", "--by", "t0")
    assert 'A closer look at "own"' in report.text
    assert '"own" was trained and tested on its own view (annotator is one of' in report.text
    assert '"newer" was trained and tested on all the data' in report.text
    assert [name for name in people if name in report.content] == []


def test_a_mean_kappa_rests_on_five_annotators_who_have_one(report_on, no_clusters):
    dataset = camps([6, 7, 8], team=["brief"] * 6 + ["second"] * 7 + ["third"] * 8)
    rows = dataset.annotations
    left_early = (rows["annotator"] < "worker-04") & (rows["item"].astype(int) > 5)
    report = report_on(dataset.replace(annotations=rows[~left_early]))
    kappas = [report.rows_of(team)[1][1] for team in ("brief", "second", "third")]
    assert [kappa == "withheld" for kappa in kappas] == [True, True, False]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1, max_size=6))
def test_no_small_count_is_shown_or_left_over(rows):
    cells = pd.DataFrame(rows)
    shown = cells.drop(withheld(cells))
    assert not shown.isin([1, 2, 3, 4]).any(axis=None)
    assert not shown.any(axis=None) or not (cells.sum() - shown.sum()).isin([1, 2, 3, 4]).any()


def test_those_with_no_value_are_the_first_to_join_a_small_group():
    assert withheld(pd.Series({"a": 6, "b": 1, "(missing)": 30})) == ["b", "(missing)"]
    assert withheld(pd.Series({"a": 6, "b": 3, "c": 2})) == ["b", "c"]


def test_numeric_bins_keep_their_members_and_take_round_edges():
    scores = np.concatenate([start + np.arange(5) / 97 for start in (-3.3, 0.21, 0.33, 812.7)])
    dataset = camps([20], score=scores)
    groups = PublicTrait.of(dataset.groups("score"), dataset.annotators["score"]).groups
    names = ["under 0", "0 to under 0.3", "0.3 to under 500", "500 and over"]
    assert list(groups.cat.categories) == names
    assert groups.cat.codes.equals(dataset.groups("score").cat.codes)


def test_markup_stays_literal_and_nothing_can_be_fetched(report_on):
    dataset = camps([8, 6], **{f"t{MARKUP}": [f"v{MARKUP}"] * 8 + ["plain"] * 6})
    dataset = dataset.replace(
        annotations=dataset.annotations.replace({"label": {"yes": f"l{MARKUP}"}}),
        scale=Scale("binary", ("no", f"l{MARKUP}")),
        task=f"k{MARKUP}",
    )
    saved = SavedClustering.of(f"s{MARKUP}", cluster_annotators(dataset, k=2), {1: f"c{MARKUP}"})
    report = report_on(dataset, f"d{MARKUP}", saved)

    assert [field for field in "tvlkscd" if field + MARKUP not in report.text] == []
    charts = json.dumps(report.charts)
    assert [field for field in "vlc" if field + html.escape(MARKUP) not in charts] == []
    assert "<img" not in charts + report.content
    assert report.scripts == 2
    links = [
        value for _, each in report.tags for key, value in each.items() if key in ("href", "src")
    ]
    assert all(link.startswith(("#", "data:")) for link in links)
    [policy] = [each["content"] for _, each in report.tags if "http-equiv" in each]
    assert policy.startswith("default-src 'none'; script-src 'sha256-")


def aggregated():
    items = pd.DataFrame({"item": ["1", "2"], "label": ["no", "yes"], "text": ["A man", "A cat"]})
    return Dataset(camps([1]).annotations.head(0), Scale("binary", ("no", "yes")), items=items)


def with_text(dataset):
    return dataset.replace(items=dataset.items.assign(text="A woman, " + dataset.items.index))


ODD = {
    "only aggregated labels": aggregated,
    "no item has more than one label": lambda: from_rows("a,- / -,b", traits={"age": [30, None]}),
    "Alpha is undefined": lambda: from_rows("a,a / a,a / a,a", "a,b", {"age": [None] * 3}),
    "Every item with several labels is tied": lambda: from_rows("a,b / b,a"),
    "Kappa is withheld": lambda: camps([3]),
    "choose positive labels": lambda: with_text(random_dataset(0, "nominal", annotators=2)),
    "There is no finished run": lambda: with_text(random_dataset(0, "ordinal", annotators=2)),
}


@pytest.mark.slow
@pytest.mark.parametrize("reason", ODD)
def test_an_odd_dataset_gets_a_whole_report_that_says_why(report_on, reason):
    report = report_on(ODD[reason]())
    assert reason in report.text
    assert [tag for tag, _ in report.tags].count("h2") == 9
    assert not re.search(r"\bnan\b|Simulated", report.text)


def test_too_many_annotators_stop_only_the_clusters(report_on, no_clusters):
    text = report_on(camps([6])).text
    assert "stops at 2 annotators" in text
    assert "Alpha is" in text


def test_the_command_writes_the_task_asked_for_or_nothing(cli, workspace, tmp_path):
    first = from_rows("a,b / a,a")
    workspace.datasets.save("study", first, first.replace(task="irony"))
    out = tmp_path / "report.html"
    assert "end " in cli.error("report", "study", "--out", tmp_path / "report.pdf")
    assert "no folder" in cli.error("report", "study", "--out", tmp_path / "absent" / "r.html")
    assert 'Did you mean "study"' in cli.error("report", "stud", "--out", out)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    written = cli.json("report", "study", "--out", out, "--task", "irony")
    assert written == {"out": str(out), "bytes": out.stat().st_size}
    assert 'task "irony" (one of 2)' in Report(out.read_text(encoding="utf-8")).text


def test_the_download_is_offered_only_while_it_is_up_to_date(workspace):
    dataset = from_rows("a,b,a / a,a,b / b,b,b")
    workspace.datasets.save("study", dataset)
    app = AppTest.from_string("from pages.data import export; export._report()", default_timeout=30)
    app.query_params["dataset"] = "study"
    app.run().button("make-report").click().run()
    assert len(app.run().get("download_button")) == 1
    workspace.clusterings.save(dataset, SavedClustering.of("c", cluster_annotators(dataset, k=2)))
    assert not app.run().get("download_button")
    assert not app.exception
