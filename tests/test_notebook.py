import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import dissensus
from dissensus import DissensusError, Scale, from_frame, import_files
from dissensus.data.result import Result
from dissensus.publish.notebook import DISPLAYS
from tests.helpers import long_table, random_dataset

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def crowd_kit():
    rows = random_dataset(0, "nominal").annotations.astype(int)
    return rows.set_axis(["task", "worker", "label"], axis=1)


@pytest.mark.slow
def test_a_frame_reads_as_its_file_does(small, tmp_path):
    frame = long_table(small)
    frame.to_csv(tmp_path / "labels.csv", index=False)
    expected = import_files(tmp_path / "labels.csv").dataset.fingerprint
    before = frame.copy()
    assert from_frame(frame).fingerprint == import_files(frame).dataset.fingerprint == expected
    assert frame.equals(before)


@pytest.mark.parametrize(
    "reshaped",
    [
        lambda rows: rows,
        lambda rows: rows.sample(frac=1, random_state=0),
        lambda rows: rows.set_index(["task", "worker"]),
        lambda rows: rows.set_index("task", drop=False),
        lambda rows: rows.astype({"label": float, "worker": "category", "task": object}),
        lambda rows: rows.astype("Int64"),
    ],
)
def test_crowd_kits_frames_are_taken_as_they_are(crowd_kit, reshaped):
    assert from_frame(reshaped(crowd_kit)).fingerprint == random_dataset(0, "nominal").fingerprint


def test_a_wide_frame_lists_and_side_frames(crowd_kit):
    votes = from_frame(crowd_kit).votes()
    wide = crowd_kit.pivot(index="task", columns="worker", values="label").add_prefix("rater ")
    assert from_frame(wide).votes().equals(votes)
    lists = crowd_kit.groupby("task").agg(annotators=("worker", list), labels=("label", list))
    assert from_frame(lists.map(np.array)).votes().equals(votes)
    people = pd.DataFrame({"worker": range(8), "gender": list("fm") * 4})
    assert from_frame(crowd_kit, annotators=people).traits == ["gender"]


def test_options_and_ordered_categories_give_the_scale(crowd_kit):
    words = pd.Categorical.from_codes(crowd_kit["label"], list("zyxwv"), ordered=True)
    assert from_frame(crowd_kit.assign(label=words)).scale == Scale("ordinal", tuple("zyxwv"))
    assert from_frame(crowd_kit.assign(label=words), ordinal=True).scale.labels[0] == "z"
    assert from_frame(crowd_kit, order=[3, 2, 1, 0]).scale == Scale("ordinal", tuple("3210"))
    assert from_frame(crowd_kit.assign(label=crowd_kit["label"] > 1)).scale.positive == "True"
    with pytest.warns(UserWarning, match=r"accept that order \(ordinal=True\)"):
        from_frame(crowd_kit)


def test_what_is_no_frame_of_labels_is_refused_in_words(crowd_kit):
    for wrong, options, message in [
        (crowd_kit, {"lable": "x"}, 'Did you mean "label"'),
        (crowd_kit, {"label": "x"}, 'No column "x" in the DataFrame'),
        (crowd_kit, {"keep": {"task": ["*"]}}, 'Keep one value of "task"'),
        (crowd_kit.head(0), {}, "is empty"),
        (crowd_kit.to_numpy(), {}, "not a ndarray"),
        (crowd_kit.set_axis(list("aab"), axis=1), {}, 'more than one column called "a"'),
    ]:
        with pytest.raises(DissensusError, match=message):
            from_frame(wrong, **options)


@pytest.mark.slow
def test_every_result_shows_its_finding_as_text_and_has_a_chart(small, train):
    frame = long_table(small).replace({"offensive": "<i>rude"})
    imported = import_files(frame, recipe=dissensus.Recipe(positive="<i>rude"))
    data, run = imported.dataset, train()
    agreement, clusters = dissensus.measure_agreement(data), dissensus.cluster_annotators(data, k=2)
    answers = frame.drop_duplicates("item")[["item", "label"]].rename(columns={"label": "llm"})
    results = [
        imported,
        data,
        dissensus.check_health(data),
        agreement,
        agreement.coefficients,
        dissensus.compare_groups(agreement.kappa, data.groups("gender")),
        dissensus.judge_release(data, agreement),
        dissensus.screen_annotators(data),
        dissensus.measure_exclusion(data, agreement.least_represented),
        dissensus.compare_rounds(data, data.only_items(data.items.index[:200])),
        dissensus.plan_labels(data, 50, by="gender"),
        clusters,
        dissensus.judge_clusters(data, clusters),
        dissensus.audit_judges(data, dissensus.read_judges(data, answers)),
        dissensus.measure_terms(dissensus.Workspace().datasets.load("demo")),
        dissensus.compare_runs([run]),
        run.fitness(),
    ]
    bundle = dissensus.make_bundle(data)
    assert {*map(type, results), type(bundle)} == set(DISPLAYS) == set(Result.__subclasses__())
    for result in [*results, bundle]:
        page = result._repr_html_()
        assert "<p><b>" in page
        assert "<i>" not in page
        assert " nan" not in page
    for result in results:
        assert isinstance(result.plot(), go.Figure)
        assert result.plot().data, type(result)


@pytest.mark.slow
def test_the_report_is_callable_on_a_dataset_that_was_never_stored(small, tmp_path, home):
    page = dissensus.write_report(small, tmp_path / "report.html").read_text()
    assert "Fleiss" in page
    assert not home.exists()
