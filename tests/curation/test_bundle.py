import io
import re
import shlex
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from dissensus import Recipe, Selection, View, import_files, make_bundle, measure_agreement
from dissensus.publish import label_tables, markup
from tests.helpers import from_rows, random_dataset


def table(bundle, pattern):
    parts = [content for name, content in bundle.files.items() if re.search(pattern, name)]
    return pd.concat(pd.read_parquet(io.BytesIO(part)) for part in parts)


@pytest.mark.slow
def test_datasets_loads_convabuse_joins_its_tasks_and_it_imports_again(
    cli, workspace, corpora, tmp_path, monkeypatch
):
    for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"):
        monkeypatch.setenv(name, "1")
    from datasets import load_dataset

    imported = import_files(*(corpora / "convabuse").iterdir(), recipe=Recipe(ordinal=True))
    workspace.datasets.save("conv", *imported.tasks)
    cli.text("release", "conv", "--out", folder := tmp_path / "release", "--licence", "cc-by-4.0")

    def load(*config):
        splits = load_dataset(str(folder), *config, cache_dir=str(tmp_path / "cache"))
        assert set(splits) == {"train", "validation", "test"}
        return pd.concat(split.to_pandas() for split in splits.values())

    def profiles(first, second):
        joined = first.merge(second, on=["item", "annotator"])
        return sorted(map(tuple, pd.crosstab(joined["annotator"], joined["label_y"]).to_numpy()))

    abuse, sexism = (workspace.datasets.load("conv", t) for t in ("is_abuse", "type.sexist"))
    assert profiles(load(), load("type_sexist")) == profiles(abuse.annotations, sexism.annotations)
    assert load("is_abuse-aggregates")["median"].count() == len(abuse.items)
    monkeypatch.chdir(folder)
    [command] = re.findall("^dissensus (.*)", (folder / "README.md").read_text(), re.M)
    cli.text(*shlex.split(command))
    again = workspace.datasets.load("again")
    assert again.scale == abuse.scale
    assert measure_agreement(again).alpha.value == pytest.approx(
        measure_agreement(abuse).alpha.value
    )


@pytest.mark.parametrize("seed", range(6))
def test_no_traits_and_tasks_together_pick_out_under_five_people(seed):
    rng, first = np.random.default_rng(seed), random_dataset(seed, annotators=90, density=0.3)
    traits = {
        "gender": rng.choice(["f", "m", "x", None], 90, p=[0.48, 0.44, 0.04, 0.04]),
        "age": rng.integers(18, 70, 90),
        "town": rng.choice(list("abcde"), 90, p=[0.6, 0.25, 0.1, 0.03, 0.02]),
    }
    first = first.replace(annotators=first.annotators.assign(**traits))
    some = first.annotations["annotator"].astype(int) < 60
    second = first.replace(annotations=first.annotations[some], task="second")
    bundle = make_bundle([first, second], traits=list(traits))
    people = table(bundle, "^annotators").set_index("annotator")
    assert {"f", "m"} & set(people["gender"])
    for task in ("label", "second"):
        rows = table(bundle, f"{task}/annotations")
        assert list(rows) == ["item", "annotator", "label", "split"]
        assert people.loc[rows["annotator"].unique()].value_counts(dropna=False).min() >= 5
    tasks = [set(table(bundle, f"{task}/annotations")["annotator"]) for task in ("label", "second")]
    assert people.loc[list(tasks[0] - tasks[1])].value_counts(dropna=False).min() >= 5
    counted = re.findall(r"\| gender \| .* \| (\d+) \|", bundle.files["README.md"].decode())
    assert list(map(int, counted)) == people["gender"].value_counts(dropna=False).tolist()


def test_no_more_is_withheld_than_it_takes():
    first = random_dataset(0, annotators=60, density=0.3)
    first = first.replace(annotators=first.annotators.assign(side=["z"] + ["x"] * 29 + ["y"] * 30))
    few = first.only_annotations(first.annotations["annotator"].isin(["7", "8", "9"]))
    assert make_bundle(first).annotators["side"].value_counts().to_dict() == {
        "x": 29,
        "y": 26,
        "(withheld)": 5,
    }
    bundle = make_bundle([first, few.replace(task="few")])
    assert len(bundle.annotators) == 57
    assert "no traits for 3 other annotators" in str(bundle.findings[-1])


def test_a_datasets_own_splits_are_kept_everywhere(cli, workspace, tmp_path):
    dataset = from_rows("1,1,0,0 / 1,0,0,1")
    dataset = dataset.replace(items=dataset.items.assign(split=["train", "dev", "All", None]))
    workspace.datasets.save("d", dataset)
    for command in (["labels"], ["labels", "--form", "soft"], ["release"]):
        cli.text(*command, "d", "--out", tmp_path / "out.csv")
        assert set(pd.read_csv(tmp_path / "out.csv")["split"].dropna()) == {"train", "dev", "All"}
    cli.text("release", "d", "--out", tmp_path / "out.zip")
    names = [name for name in ZipFile(tmp_path / "out.zip").namelist() if "aggregates" in name]
    assert [name.split("/")[-1][:-8] for name in names] == ["all_items", "train", "validation"]
    assert "there already" in cli.error("release", "d", "--out", tmp_path)


def test_new_splits_keep_equal_texts_together():
    dataset = random_dataset(0, items=300)
    texts = "Post " + (dataset.items.index.astype(int) % 150).astype("str")
    rows = table(make_bundle(dataset.replace(items=dataset.items.assign(text=texts))), "aggregates")
    assert rows.groupby("text")["split"].nunique().max() == 1
    assert 0.7 < (rows["split"] == "train").mean() < 0.9


def test_every_popquorn_item_has_a_median_and_a_mean(popquorn):
    rows = label_tables.majority_table(popquorn)
    by_item = popquorn.annotations["label"].astype(int).groupby(popquorn.annotations["item"])
    assert rows["majority"].isna().sum() == 160
    assert rows["median"].tolist() == by_item.median().tolist()
    assert rows["mean"].tolist() == pytest.approx(by_item.mean().tolist(), abs=1e-6)


def test_ordered_words_get_their_middle_label():
    rows = label_tables.majority_table(from_rows("lo,lo / mid,hi / hi,-", "lo,mid,hi"))
    assert rows[["median", "median_label"]].to_numpy().tolist() == [[1, "mid"], [1, "lo"]]


def test_a_view_is_followed_in_every_task_and_names_nobody(workspace, cli, tmp_path):
    first = random_dataset(0)
    first = first.replace(items=first.items.assign(batch=np.resize(["x", "y"], 40), secret="s"))
    only_y = first.only_items(first.items.index[1::2]).replace(task="y only")
    workspace.datasets.save("d", first, only_y)
    view = View("d", selection=Selection(where={"batch": ["x"]}, exclude=["3"]))
    bundle = make_bundle(view, columns=["batch"])
    rows = table(bundle, "annotations/")
    assert (set(rows["batch"]), rows["annotator"].nunique()) == ({"x"}, 7)
    assert "secret" not in rows
    assert "We excluded 1 annotator" in bundle.methods
    assert 'No value "z"' in cli.error("release", "d", "--where", "batch=x,z", "--out", "never")


def test_users_words_stay_words_in_markdown_latex_and_paths():
    dataset = from_rows("<b>,50%_$ / <b>,<b>").replace(task="../![x](y) | \\input{z}")
    bundle = make_bundle([dataset, dataset.replace(task="中文")], name="a: b\n---")
    assert {name.split("/")[0] for name in bundle.files if "/" in name} == {"x_y_input_z", "task-2"}
    card, tex = (bundle.files[name].decode() for name in ("README.md", "methods.tex"))
    assert "<b>" not in card
    assert "![x]" not in card
    assert "\\input" not in tex
    assert r"50\%\_\$" in tex
    assert markup.markdown("http://x") == r"http:\//x"
