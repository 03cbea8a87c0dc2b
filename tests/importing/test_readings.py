"""Files that could be read in several ways give the right dataset, or a question."""

import json
import random
from dataclasses import replace

import pandas as pd
import pytest

from dissensus import DissensusError, Question, Recipe, import_files
from dissensus.importing.limits import MOST_TASKS
from tests.helpers import source
from tests.importing.writers import as_json, csv, studio_annotation

TONES = ("calm", "curt", "rude")
CREW = ["Ines", "Omar", "Pia", "Raj", "Tove"]


def planted(labels=TONES, items=24, each=3, seed=0):
    """Each item has a true label, which four labels in five follow."""
    rng, rows = random.Random(seed), []
    for number in range(items):
        text, truth = f"The ferry was late for the {number}th time this year", rng.choice(labels)
        for who in rng.sample(CREW, each):
            rows.append(
                (f"t{number}", text, who, truth if rng.random() < 0.8 else rng.choice(labels))
            )
    return pd.DataFrame(rows, columns=["item", "text", "annotator", "label"])


def labels_of(dataset):
    rows = dataset.annotations.join(dataset.items["text"], on="item")
    return listed(rows, anonymous=dataset.anonymous)


def listed(rows, anonymous=False):
    fields = ["text", "label"] if anonymous else ["text", "annotator", "label"]
    return sorted(rows[fields].itertuples(index=False, name=None))


def asked(*files):
    with pytest.raises(Question) as raised:
        import_files(*files)
    return raised.value


def answered(question, *files, candidate=0):
    return import_files(*files, recipe=Recipe(**question.candidates[candidate].choices))


def grid(rows):
    return rows.pivot(index="text", columns="annotator", values="label").reset_index()


def slots(rows):
    numbered = rows.assign(slot=rows.groupby("item").cumcount() + 1)
    table = numbered.pivot(index="text", columns="slot", values=["label", "annotator"])
    names = {"label": "tone", "annotator": "checker"}
    return csv(table.set_axis([f"{names[a]}_{n}" for a, n in table.columns], axis=1).reset_index())


def objects_in_cells(rows):
    cells = [repr({"tone": label, "secs": n % 17 + 0.5}) for n, label in enumerate(rows["label"])]
    return csv(rows.drop(columns="label").assign(answer=cells))


def struct_of_lists(rows):
    records = (
        {
            "id": item,
            "tokens": [*text.split(), f"#{item}a", f"#{item}b"],
            "text": text,
            "crowd": {"choice": list(own["label"]), "worker_no": list(own["annotator"])},
        }
        for (item, text), own in rows.groupby(["item", "text"])
    )
    return source("\n".join(map(json.dumps, records)), "rows.jsonl")


def with_explanations(rows):
    why = [
        f"I chose this because of the word at place {n}" if n % 3 == 0 else "" for n in rows.index
    ]
    return csv(rows.rename(columns={"text": "displayed"}).assign(comment=why))


def with_commas_everywhere(rows):
    note = {"note (any, or all, of a, b, c, d, e)": "a, b, c, d, e, f, g"}
    return csv(rows.assign(**note), sep=";")


def under_briefs(rows):
    number = rows["item"].str[1:].astype(int)
    return csv(rows.rename(columns={"item": "draft_no"}).assign(task=number // 6))


def two_coders(rows, names):
    first, second = (rows.groupby("item").nth(n).set_index(["item", "text"]) for n in (0, 1))
    return csv(pd.concat([first, second], axis=1).set_axis(names, axis=1).reset_index())


def in_collections(rows):
    posts = [
        {"id": item, "text": text, "labels": own[["annotator", "label"]].to_dict("records")}
        for (item, text), own in rows.groupby(["item", "text"])
    ]
    return as_json([{"set": "a", "posts": posts[:9]}, {"set": "b", "posts": posts[9:]}])


UNAIDED = {
    "items listed under their collections": in_collections,
    "slots under a row of units": lambda rows: source(
        slots(rows).data.replace(b"\n", b"\n,-,-,-,,,\n", 1)
    ),
    "slots of answer and coder": slots,
    "objects in cells": objects_in_cells,
    "an object of lists": struct_of_lists,
    "explanations beside the post": with_explanations,
    "more commas than separators": with_commas_everywhere,
    "an id that several items share": under_briefs,
    "an unfamiliar annotator": lambda rows: csv(rows.rename(columns={"annotator": "hashOfLogin"})),
    "trailing commas": lambda rows: source(rows.to_json(orient="records").replace("}", ",}")),
    "one choice as an object": lambda rows: csv(
        rows.assign(label=[json.dumps([{"choice": label}]) for label in rows["label"]])
    ),
    "a column for each option": lambda rows: csv(
        rows.drop(columns="label").assign(
            **{f"tone:::{t}": (rows["label"] == t).map({True: n}) for n, t in enumerate(TONES, 1)}
        )
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", UNAIDED)
def test_it_is_read_unaided_and_the_mapping_replays(kind):
    file = UNAIDED[kind](rows := planted())
    imported = import_files(file)
    assert [labels_of(task) for task in imported.tasks] == [listed(rows)]
    replayed = import_files(file, recipe=Recipe.from_json(imported.recipe.to_json()))
    assert replayed.dataset.fingerprint == imported.dataset.fingerprint


def test_full_names_are_annotators():
    rows = planted()
    rows["annotator"] = "Doctor " + rows["annotator"] + " of the night desk, second floor"
    assert labels_of(import_files(csv(rows)).dataset) == listed(rows)


def test_questions_in_a_long_table_are_not_annotators():
    first, second = planted(("0", "1")), planted(("0", "1"))
    second["label"] = planted(("0", "1"), seed=1)["label"]
    table = first.rename(columns={"label": "isLate", "annotator": "graderKey"})
    imported = import_files(csv(table.assign(isAngry=second["label"])))
    assert {task.task: labels_of(task) for task in imported.tasks} == {
        "isLate": listed(first),
        "isAngry": listed(second),
    }


def test_a_rating_by_one_judge_is_not_another_annotator():
    table = grid(planted(("no", "yes"), each=5))[["text", "Ines", "Omar"]]
    table.columns = ["text", "Rude? (judge 1)", "Rude? (judge 2)"]
    dataset = import_files(csv(table.assign(**{"How sure (judge 1)": [1, 2, 3, 4] * 6}))).dataset
    assert (len(dataset.annotators), dataset.scale.labels) == (2, ("no", "yes"))


def test_the_reply_is_the_item_and_its_post_the_context():
    rows = planted()
    thread = rows["item"].str[1:].astype(int) // 4
    table = rows.rename(columns={"item": "answer_ref", "text": "followup"}).assign(
        post_id=thread, post=[f"What did all of you think of crossing {n} then?" for n in thread]
    )
    imported = import_files(csv(table))
    assert labels_of(imported.dataset) == listed(rows)
    assert imported.recipe.context == "post"


def test_a_side_file_is_not_joined_on_numbers_that_coincide():
    rows = planted()
    rows["annotator"] = rows["annotator"].map(lambda name: str(CREW.index(name) + 1))
    texts = rows[["item", "text"]].drop_duplicates().assign(rank=range(1, 25), deck=["a", "b"] * 12)
    files = csv(rows.drop(columns="text")), replace(csv(texts), name="texts.csv")
    dataset = import_files(*files).dataset
    assert (labels_of(dataset), dataset.traits) == (listed(rows), [])


@pytest.mark.parametrize("layout", ["counts", "votes"])
def test_votes_without_annotators(layout, cli, tmp_path):
    rows = planted(each=5)
    counts = pd.crosstab(rows["text"], rows["label"]).assign(raters=5)
    table = counts if layout == "counts" else rows.groupby("text")["label"].agg("|".join)
    imported = import_files(csv(table.reset_index()))
    assert (imported.recipe.layout, imported.dataset.anonymous) == (layout, True)
    assert labels_of(imported.dataset) == listed(rows, anonymous=True)
    table.to_csv(tmp_path / "votes.csv")
    assert cli.json("import", tmp_path / "votes.csv", "--name", "d")["annotators"] is None


def test_small_numbers_beside_ratings_are_asked_about():
    rows = planted(tuple("12345"), each=5)
    file = csv(grid(rows).assign(Round_no=[1] * 8 + [2] * 8 + [3] * 8))
    question = asked(file)
    assert (question.field, '"Round_no"' in str(question)) == ("columns", True)
    assert labels_of(answered(question, file).dataset) == listed(rows)


def test_a_bare_grid_is_shown_both_ways_round_and_keeps_its_first_row(cli, tmp_path):
    table = grid(planted(tuple("123"), each=5)).drop(columns="text")
    question = asked(file := csv(table, header=False))
    assert "first row" in str(question)
    assert [each.choices["layout"] for each in question.candidates] == ["wide", "survey"]
    assert question.candidates[0].rows["label"].head(5).tolist() == table.iloc[0].tolist()
    assert answered(question, file).dataset.votes().shape == (24, 3)

    (tmp_path / "grid.csv").write_bytes(file.data)
    said = cli.error("import", tmp_path / "grid.csv", "--name", "d")
    assert "--layout wide\n" in said
    assert "24 items and 5 annotators" in said


def test_the_header_and_the_separator_can_be_named(cli, tmp_path):
    (tmp_path / "bare.txt").write_text("calm~rude\nrude~rude\ncurt~calm\ncalm~curt\n")
    options = "--separator", "~", "--no-header", "--layout", "wide"
    result = cli.json("import", tmp_path / "bare.txt", "--name", "d", *options)
    assert (result["items"], result["annotators"], result["annotations"]) == (4, 2, 8)


@pytest.mark.parametrize("code", ["999", "-9", "88"])
def test_a_number_far_outside_the_scale_is_asked_about(code):
    rows = planted(tuple("12345"))
    file = csv(rows.assign(label=rows["label"].mask(rows.index % 9 == 0, code)))
    question = asked(file)
    assert f'"{code}" in 8 rows' in str(question)
    assert labels_of(answered(question, file).dataset) == listed(rows[rows.index % 9 != 0])
    assert code in answered(question, file, candidate=1).dataset.scale.labels


def test_rows_that_nobody_has_worked_on_are_asked_about():
    rows = planted(("0", "1"))
    waiting = rows.index % 6 == 0
    state = pd.Series("done", rows.index).mask(waiting, "pending")
    file = csv(rows.assign(label=rows["label"].mask(waiting, "0"), progress=state))
    question = asked(file)
    assert '12 rows where "progress" is "pending"' in str(question)
    assert labels_of(answered(question, file).dataset) == listed(rows[~waiting])


def test_a_project_member_who_labelled_nothing_is_asked_about():
    rows = planted(each=5).query("annotator in ['Ines', 'Omar', 'Pia']")
    choices = [[label, "late"] if n % 4 == 0 else [label] for n, label in enumerate(rows["label"])]
    files = []
    for who, own in rows.rename(columns={"item": "id"}).assign(label=choices).groupby("annotator"):
        own = own.assign(label=[[]] * len(own)) if who == "Pia" else own
        files.append(source(own.drop(columns="annotator").to_json(orient="records"), f"{who}.json"))
    question = asked(*files)
    assert "24 rows" in str(question)
    assert list(answered(question, *files).dataset.annotators.index) == ["Ines", "Omar"]


def test_texts_published_twice_are_asked_about_only_under_a_tools_ids():
    rows = planted(each=4)
    again = rows.assign(item=rows["item"] + (rows.index % 2).astype("str"))
    names = {"item": "HITId", "annotator": "WorkerId", "text": "Input.text", "label": "Answer.tone"}
    file = csv(again.rename(columns=names).assign(AssignmentStatus="Approved"))
    assert len(answered(asked(file), file).dataset.items) == 24
    own = import_files(csv(again))
    assert len(own.dataset.items) == 48
    assert any("24 texts appear more than once" in warning for warning in own.warnings)


def test_an_install_for_each_person_makes_each_file_an_annotator():
    rows, files = planted(each=5), []
    for who, own in rows.groupby("annotator"):
        tasks = [
            {
                "id": number,
                "data": {"text": row.text},
                "annotations": [studio_annotation(1, row.label)],
            }
            for number, row in enumerate(own.sample(frac=1, random_state=len(files)).itertuples())
        ]
        files.append(replace(as_json(tasks), name=f"{who}.json"))
    assert labels_of(import_files(*files).dataset) == listed(rows)


@pytest.mark.slow
def test_a_study_with_hundreds_of_questions_asks_which():
    rows = planted(("0", "1"), items=8)
    questions = {f"q{n}": planted(("0", "1"), 8)["label"] for n in range(MOST_TASKS + 1)}
    file = csv(pd.concat([rows.drop(columns="label"), pd.DataFrame(questions)], axis=1))
    assert asked(file).field == "label"
    assert import_files(file, recipe=Recipe(label="q7")).dataset.task == "q7"


def test_every_column_is_accounted_for_and_a_trait_can_be_overruled():
    rows = planted(items=40)
    early = rows["item"].str[1:].astype(int) < 20
    rows["annotator"] += early.map({True: "1", False: "2"})
    table = rows.assign(site=early.map({True: "north", False: "south"}), mail="a@example.org")
    table["shift"] = rows["annotator"].str[0].isin(["I", "O"]).map({True: "day", False: "night"})
    columns = import_files(csv(table)).columns.set_index("column")
    assert list(columns.index) == list(table)
    assert columns["outcome"][["shift", "mail"]].tolist() == ["trait", "left out"]
    assert "no item in common" in columns.at["site", "reason"]
    assert import_files(csv(table), recipe=Recipe(traits="site")).dataset.traits == ["site"]


def test_one_word_among_ages_is_reported_and_the_trait_stays():
    rows = pd.concat(planted().assign(annotator=lambda t, n=n: t["annotator"] + n) for n in "ab")
    ages = dict(zip(rows["annotator"].unique(), [*range(21, 66, 5), "70+"], strict=True))
    imported = import_files(csv(rows.assign(age=rows["annotator"].map(ages))))
    assert imported.dataset.annotators["age"].count() == 9
    assert any('"70+"' in warning for warning in imported.warnings)


@pytest.mark.parametrize("columns", [["rank", "deck"], ["deck", "id"]])
def test_a_long_list_of_numbers_is_joined_only_if_it_is_given_as_the_annotator_file(columns):
    rows = planted()
    rows["annotator"] = rows["annotator"].map(lambda name: str(CREW.index(name) + 1))
    table = pd.DataFrame({"rank": range(1, 201), "id": range(1, 201), "deck": ["a", "b"] * 100})
    other = replace(csv(table[columns]), name="other.csv")
    with pytest.raises(DissensusError, match="--annotators"):
        import_files(csv(rows), other)
    assert import_files(csv(rows), annotators=other).dataset.traits == ["deck"]


@pytest.mark.parametrize("name", ["Ines", "1"])
def test_one_persons_batches_that_share_an_item_are_one_annotator(name):
    rows = planted(each=1).assign(annotator=name)
    batches = (replace(csv(rows[n : n + 13]), name=f"week{n}.csv") for n in (0, 12))
    assert list(import_files(*batches).dataset.annotators.index) == [name]


def test_counts_with_no_total_are_among_the_candidates():
    rows = planted(("hate", "offensive", "neither"), each=5).sample(frac=0.8, random_state=0)
    file = csv(pd.crosstab(rows["text"], rows["label"]).reset_index())
    [counts] = [each for each in asked(file).candidates if each.choices == {"layout": "counts"}]
    dataset = import_files(file, recipe=Recipe(**counts.choices)).dataset
    assert labels_of(dataset) == listed(rows, anonymous=True)


def test_a_mapping_keeps_an_answer_and_does_not_silence_a_new_question():
    rows = planted(tuple("12345"))
    coded = csv(rows.assign(label=rows["label"].mask(rows.index % 9 == 0, "999")))
    with pytest.raises(Question, match="999"):
        import_files(coded, recipe=import_files(csv(rows)).recipe)
    mapping = answered(asked(coded), coded).recipe.to_json()
    assert len(import_files(coded, recipe=Recipe.from_json(mapping)).dataset.annotations) == 64


@pytest.mark.parametrize(
    "names",
    [
        ["First coder", "First code", "Second coder", "Second code"],
        ["annotator", "label", "reviewer", "reviewer_label"],
    ],
)
def test_slots_that_have_no_numbers(names):
    rows = planted(each=2)
    assert labels_of(import_files(two_coders(rows, names)).dataset) == listed(rows)


@pytest.mark.parametrize("total", ["3", "n/a"])
def test_the_total_is_not_a_label_even_if_it_is_nearly_constant_or_once_missing(total):
    rows = planted(items=40)
    counts = pd.crosstab(rows["text"], rows["label"])
    counts.insert(0, "count", ["3"] * 39 + [total])
    assert labels_of(import_files(csv(counts.reset_index())).dataset) == listed(rows, True)


def test_votes_as_objects_have_a_task_for_each_field():
    rows = planted()
    votes = rows.groupby("text")["label"].agg(lambda own: [{"tone": label} for label in own])
    file = as_json(votes.reset_index(name="experts").to_dict("records"))
    dataset = answered(asked(file), file).dataset
    assert (dataset.task, labels_of(dataset)) == ("tone", listed(rows, anonymous=True))


def crowd_grid(items, people):
    rng = random.Random(0)
    truths = [rng.randint(1, 5) for _ in range(items)]
    return pd.DataFrame(
        {
            f"P{n:02}": [truth if rng.random() < 0.7 else rng.randint(1, 5) for truth in truths]
            for n in range(people)
        }
    )


def test_an_odd_column_is_asked_about_in_a_large_crowd_too():
    table = crowd_grid(60, 20).assign(Week=[1, 2, 3, 4] * 15).rename_axis("item")
    assert '"Week"' in str(asked(csv(table.reset_index())))


def test_a_column_that_always_follows_the_majority_is_asked_about():
    table = crowd_grid(150, 3).set_axis(CREW[:3], axis=1)
    table = table.assign(Chief=table.mode(axis=1)[0].astype(int)).rename_axis("item")
    assert '"Chief", which always follows' in str(asked(csv(table.reset_index())))


def test_a_respondents_own_numbers_are_not_among_a_surveys_numbered_items():
    table = crowd_grid(15, 12).T.add_prefix("v").assign(educ=[1, 2, 3] * 4)
    dataset = import_files(csv(table.rename_axis("respondent").reset_index())).dataset
    assert (len(dataset.items), dataset.traits) == (15, ["educ"])


@pytest.mark.parametrize("same_people", [True, False])
def test_an_aspect_is_offered_as_part_of_the_item(same_people):
    price, staff = (planted(items=80, seed=n).assign(aspect=f"a{n}") for n in (0, 1))
    if not same_people:
        staff["annotator"] += pd.Series("2", staff.index).where(staff.index % 6 > 0, "")
    file = csv(pd.concat([price, staff]))
    dataset = answered(asked(file), file).dataset
    assert (len(dataset.items), len(dataset.annotations)) == (160, 480)
