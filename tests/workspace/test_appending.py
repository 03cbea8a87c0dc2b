"""Next week's file joins a dataset, and a version that loses something says so."""

import json
from pathlib import Path

import pandas as pd
import pytest

from dissensus import Dataset, DissensusError, Question, Recipe, Scale, import_files
from dissensus.review.annotating import with_decisions
from dissensus.workspace.appending.tasks import append_tasks
from dissensus.workspace.recipes import fit_recipe
from dissensus.workspace.versions import prepare_import
from tests.released.test_released import HERE, unpack

PEOPLE = ("ann", "bo", "cy")


def week(items, people=PEOPLE, labels=("fine", "rude")):
    return pd.DataFrame(
        {
            "item": f"p{item}",
            "annotator": who,
            "label": labels[(item + (item % 5 == place)) % len(labels)],
            "text": f"This is what post number {item} says",
        }
        for item in items
        for place, who in enumerate(people)
    )


@pytest.fixture
def send(cli, tmp_path, monkeypatch):
    """Imports a table as "d", and gives the command's JSON; or its error, if that is expected."""
    monkeypatch.chdir(tmp_path)

    def send(table, *options, refused=False, encoding="utf-8"):
        table.to_csv("week.csv", index=False, encoding=encoding)
        return (cli.error if refused else cli.json)("import", "week.csv", "--name", "d", *options)

    return send


def said(reply):
    return " ".join(reply["warnings"])


def test_appending_gives_what_importing_both_files_would(send, workspace):
    first, second = week(range(20)), week(range(20, 25), ("bo", "cy", "di"))
    send(first)
    reply = send(second, "--append")
    assert (reply["version"], reply["items"], reply["annotators"]) == (2, 25, 4)
    assert reply["added"] == {"items": 5, "annotators": 1, "annotations": 15}
    pd.concat([first, second]).to_csv("both.csv", index=False)
    assert workspace.datasets.load("d").fingerprint == import_files("both.csv").dataset.fingerprint
    assert len(workspace.datasets.load("d", version=1).items) == 20


def test_the_stored_recipe_reads_the_next_file(send, workspace):
    headings = {"item": "k", "annotator": "w", "label": "s", "text": "b"}
    roles = [part for role, name in headings.items() for part in (f"--{role}", name)]
    first, second = (
        week(items, labels=("lo", "mid", "hi", "pass")).rename(columns=headings)
        for items in (range(20), range(20, 28))
    )
    send(first, *roles, "--rename", "lo=low", "--abstain", "pass", "--order", "low,mid,hi")
    send(second, "--append")
    dataset = workspace.datasets.load("d")
    assert dataset.scale == Scale("ordinal", ("low", "mid", "hi"))
    assert len(dataset.annotations) + len(dataset.abstentions) == 84
    assert dataset.items["text"].notna().all()
    assert workspace.datasets.info("d").recipe["annotator"] == "w"


@pytest.mark.slow
def test_other_headings_and_another_layout_are_read_afresh(send):
    send(week(range(20)))
    reply = send(week(range(20, 30)).rename(columns={"annotator": "rater"}), "--append")
    assert 'The annotator is read from "rater"' in said(reply)
    wide = week(range(30, 40)).pivot(index=["item", "text"], columns="annotator", values="label")
    reply = send(wide.reset_index(), "--append")
    assert (reply["items"], reply["annotators"], reply["annotations"]) == (40, 3, 120)


def test_the_same_headings_are_not_reported_as_changed(send):
    headings = {"text": "Input.text", "label": "Answer.label"}
    send(week(range(20), labels="123").rename(columns=headings))
    reply = send(week(range(20, 40), labels="123").rename(columns=headings), "--append")
    assert "is read from" not in said(reply)


def test_a_wide_file_brings_a_new_annotator(send):
    def wide(items, people):
        table = week(items, people)
        return table.pivot(
            index=["item", "text"], columns="annotator", values="label"
        ).reset_index()

    send(wide(range(20), PEOPLE))
    reply = send(wide(range(20, 40), (*PEOPLE, "di")), "--append")
    assert reply["added"] == {"items": 20, "annotators": 1, "annotations": 80}


def test_a_new_task_in_the_file_is_not_dropped_in_silence(send):
    send(week(range(20)))
    second = week(range(20, 40))
    reply = send(second.assign(sarcastic=second["label"].map({"fine": 0, "rude": 1})), "--append")
    assert "sarcastic" in said(reply)


def test_a_dataset_without_a_recipe_can_be_added_to(send, workspace):
    week(range(20), labels="123").to_csv("old.csv", index=False)
    workspace.datasets.save("d", import_files("old.csv", recipe=Recipe(ordinal=True)).dataset)
    assert workspace.datasets.info("d").recipe is None
    reply = send(week(range(20, 30), labels="12"), "--append")
    assert (reply["items"], reply["scale"], reply["labels"]) == (30, "ordinal", ["1", "2", "3"])


@pytest.mark.slow
def test_the_same_file_twice_adds_nothing(send, workspace):
    send(week(range(20)))
    send(week(range(20, 25)), "--append")
    for again in (week(range(20, 25)), week(range(10))):
        assert "nothing is added" in said(send(again, "--append"))
    assert workspace.datasets.versions("d") == [1, 2]


def test_an_export_that_grew_counts_each_label_once_and_names_corrections(send, workspace):
    send(week(range(20)))
    grown = week(range(30))
    grown.loc[0, "label"] = "fine"
    reply = send(grown, "--append")
    assert reply["annotations"] == 90
    assert 'replaces 1 label, such as "rude" with "fine" by "ann" on item "p0"' in said(reply)
    assert workspace.datasets.load("d").annotations["label"][0] == "fine"


def test_ids_that_start_again_with_other_texts_are_new_items(send):
    send(week(range(20)))
    second = week(range(20, 30)).assign(item=week(range(10))["item"])
    reply = send(second, "--append")
    assert (reply["items"], reply["annotations"]) == (30, 90)
    assert '"p0" becomes "p0 (2)"' in said(reply)


@pytest.mark.parametrize(("answer", "items"), [("--same-items", 20), ("--new-items", 40)])
def test_numbers_that_start_again_without_texts_are_asked_about(send, answer, items):
    def numbered(people):
        table = week(range(20), people).drop(columns="text")
        return table.assign(item=table["item"].str[1:])

    send(numbered(PEOPLE))
    second = numbered(("di", "ed"))
    assert "--same-items or --new-items" in send(second, "--append", refused=True)
    reply = send(second, "--append", answer)
    assert (reply["items"], reply["annotations"]) == (items, 100)


def test_a_label_off_a_binary_or_ordinal_scale_stops_it(send, workspace):
    send(week(range(20)))
    assert '"spam"' in send(week(range(20, 30), labels=("fine", "spam")), "--append", refused=True)
    assert workspace.datasets.versions("d") == [1]
    reply = send(week(range(20, 30), labels=("FINE", "spam")), "--append", "--rename", "spam=rude")
    assert reply["labels"] == ["fine", "rude"]


def test_a_nominal_scale_grows_and_says_so(send):
    send(week(range(21), labels=("cross", "glad", "mixed")))
    reply = send(week(range(21, 30), labels=("cross", "sad")), "--append")
    assert reply["labels"] == ["cross", "glad", "mixed", "sad"]
    assert 'gains "sad"' in said(reply)


def test_a_binarised_scale_is_cut_at_the_same_place(send, workspace):
    send(week(range(20), labels="12345"), "--ordinal", "--positive", "4,5")
    second = week(range(20, 30), labels="234")
    send(second, "--append")
    dataset = workspace.datasets.load("d")
    assert dataset.scale == workspace.datasets.load("d", version=1).scale
    labels = dataset.annotations
    positive = labels["label"] == dataset.scale.positive
    assert positive.equals(labels["original_label"].isin(["4", "5"]))


def test_traits_keep_their_bins_and_their_values(send, workspace):
    ages = {"ann": 22, "bo": 28, "cy": 50, "di": 25}
    first, second = week(range(20)), week(range(20, 30), ("cy", "di"))
    send(first.assign(age=first["annotator"].map(ages)), "--traits", "age", "--bins", "age=30")
    send(second.assign(age=second["annotator"].map(ages)), "--append")
    age = workspace.datasets.load("d").annotators["age"]
    assert age["di"] == age["ann"] != age["cy"]


def test_pseudonyms_need_their_key_which_is_never_stored(send, workspace, home):
    send(week(range(20)), "--pseudonyms", "--save-mapping", "mapping.json")
    assert "mapping" in send(week(range(20, 30)), "--append", refused=True)
    assert send(week(range(20, 30)), "--append", "--mapping", "mapping.json")["annotators"] == 3
    key = json.loads(Path("mapping.json").read_text())["pseudonym_key"]
    assert not [path for path in home.rglob("*.json") if key in path.read_text()]


@pytest.mark.slow
def test_each_file_has_its_own_encoding(send, workspace):
    def polish(items):
        return week(items).assign(text=lambda table: table["text"] + " już był")

    send(polish(range(10)), "--encoding", "cp1250", encoding="cp1250")
    send(polish(range(10, 20)), "--append")
    third = polish(range(20, 30))
    guessed = send(third, "--append", "--dry-run", encoding="cp1250")
    assert "Name its encoding" in said(guessed)
    send(third, "--append", "--encoding", "cp1250", encoding="cp1250")
    assert workspace.datasets.load("d").items["text"].str.endswith("już był").sum() == 30


def test_anonymous_votes_add_up_but_do_not_mix_with_named_ones():
    def votes(labels, anonymous=True):
        table = pd.DataFrame({"item": "post", "label": list(labels)})
        table["annotator"] = (table.index + 1).astype("str")
        return Dataset(table, Scale("binary", ("a", "b")), anonymous=anonymous)

    [merged] = append_tasks([votes("aab")], [votes("bb")], Recipe(), [])
    assert merged.anonymous
    assert sorted(merged.annotations["label"]) == list("aabbb")
    with pytest.raises(DissensusError, match="can't be mixed"):
        append_tasks([votes("aab")], [votes("bb", anonymous=False)], Recipe(), [])


def test_a_dry_run_or_a_mistake_stores_nothing(send, cli, workspace):
    assert 'No dataset "d"' in send(week(range(20)), "--append", refused=True)
    send(week(range(20)))
    assert "--append" in send(week(range(20, 25)), refused=True)
    assert "--new-version" in send(week(range(20, 25)), "--append", "--new-version", refused=True)
    assert "built-in" in cli.error("import", "week.csv", "--name", "demo", "--append")
    assert "would add" in cli.text("import", "week.csv", "--name", "d", "--append", "--dry-run")
    assert workspace.datasets.versions("d") == [1]


@pytest.mark.slow
def test_an_append_does_not_undo_a_version_saved_meanwhile(send, workspace):
    send(week(range(20)))
    week(range(20, 25)).to_csv("late.csv", index=False)

    def read(recipe):
        return import_files("late.csv", recipe=recipe)

    upcoming = prepare_import(workspace.datasets, "d", Recipe(), read, append=True)
    send(week(range(30, 35)), "--append")
    with pytest.raises(DissensusError, match="just changed"):
        upcoming.save(workspace.datasets)


def test_a_new_version_says_what_it_loses(send, workspace):
    send(week(range(20)))
    assert "lacks" not in said(send(week(range(30)), "--new-version"))
    reply = send(week(range(25, 35), ("ann", "bo")), "--new-version")
    assert reply["lost"] == {"items": 25, "annotators": 1}
    assert "lacks 25 of the 30 items and 1 of the 3 annotators" in said(reply)
    assert workspace.datasets.info("d").warnings == reply["warnings"]


def test_items_are_lost_even_if_their_ids_are_used_again(send):
    send(week(range(20)))
    second = week(range(20, 40)).assign(item=week(range(20))["item"])
    assert send(second, "--new-version")["lost"]["items"] == 20


def test_a_version_saved_from_python_says_what_it_loses(workspace, small):
    workspace.datasets.save("d", small)
    with pytest.warns(UserWarning, match="lacks 390 of the 400 items"):
        info = workspace.datasets.save(
            "d", small.only_items(small.items.index[:10]), new_version=True
        )
    assert "lacks 390" in info.warnings[0]


@pytest.mark.slow
def test_a_released_format_1_dataset_can_be_added_to(send, cli, home):
    workspace = unpack(HERE / "format-1", home)
    for manifest in home.glob("datasets/*/*/dataset.json"):  # nothing can join a simulation
        manifest.write_text(manifest.read_text().replace('"simulated": true', '"simulated": false'))
    before = workspace.datasets.info("Démo / part")
    assert before.recipe is None
    table = week(range(10), labels=("fine", "offensive"))
    table.to_csv("week.csv", index=False)
    assert "same heading" in cli.error("import", "week.csv", "--name", before.name, "--append")
    table.rename(columns={"label": "offensive"}).to_csv("week.csv", index=False)
    reply = cli.json("import", "week.csv", "--name", before.name, "--append")
    assert reply["added"] == {"items": 10, "annotators": 3, "annotations": 30}
    assert reply["tasks"] == before.task_names


TOPICS = ("spam;abuse", "spam", "abuse;threat", "threat", "abuse")
NO_THREAT = ("spam;abuse", "spam", "abuse")


def survey(items, topics=TOPICS):
    """A yes-or-no question, `toxic`, and a multi-select, `topics`."""
    table = week(items, labels=("no", "yes")).rename(columns={"label": "toxic"})
    return table.assign(topics=week(items, labels=topics)["label"])


def task_sizes(workspace):
    tasks = workspace.datasets.info("d").tasks
    return {task["task"]: task["annotations"] for task in tasks}


@pytest.mark.slow
def test_a_multi_select_adds_no_label_to_another_yes_or_no_task(send, workspace):
    send(survey(range(20)).drop(columns="topics"))
    second = survey(range(20, 40), ("toxic;spam", "spam", "toxic")).drop(columns="toxic")
    assert "name the label column" in send(second, "--append", refused=True)
    assert 'no labels for "toxic"' in said(send(second, "--append", "--label", "topics"))
    assert task_sizes(workspace) == {"toxic": 60, "topics: spam": 60, "topics: toxic": 60}


@pytest.mark.slow
def test_options_keep_their_names_when_their_column_comes_alone(send, workspace):
    send(survey(range(20)), "--label", "toxic,topics")
    reply = send(survey(range(20, 30), NO_THREAT).drop(columns="toxic"), "--append")
    options = {f"topics: {option}": 90 for option in ("spam", "abuse", "threat")}
    assert task_sizes(workspace) == {"toxic": 60} | options
    assert 'Nobody chose "topics: threat" under "topics"' in said(reply)
    threat = workspace.datasets.load("d", "topics: threat").annotations
    assert set(threat["label"][threat["item"].isin(week(range(20, 30))["item"])]) == {"no"}


@pytest.mark.slow
def test_a_task_that_joined_a_multi_select_is_not_one_of_its_options(send, workspace):
    send(survey(range(20)).drop(columns="toxic"), "--label", "topics")
    send(survey(range(20, 30)), "--append", "--label", "toxic,topics")
    send(survey(range(30, 40), NO_THREAT).drop(columns="toxic"), "--append")
    assert task_sizes(workspace) == {"spam": 120, "abuse": 120, "threat": 120, "toxic": 30}


@pytest.mark.slow
def test_an_option_that_may_have_been_renamed_gets_no_labels(send, workspace):
    send(survey(range(20)).drop(columns="toxic"), "--label", "topics")
    renamed = [cell.replace("threat", "menace") for cell in TOPICS]
    reply = send(survey(range(20, 30), renamed).drop(columns="toxic"), "--append")
    assert task_sizes(workspace) == {"spam": 90, "abuse": 90, "threat": 60, "menace": 30}
    assert 'no labels for "threat"' in said(reply)


def test_a_column_and_an_option_of_the_same_name_are_not_merged(send):
    send(survey(range(20)).drop(columns="toxic"), "--label", "topics")
    second = survey(range(20, 30)).rename(columns={"toxic": "spam"})
    assert "another heading" in send(second, "--append", "--label", "spam,topics", refused=True)


def tallies(items, more=(0, 0, 0)):
    """Three anonymous votes on each item as counts, and some more of each label."""
    splits = [(3, 0, 0), (0, 2, 1), (0, 0, 3), (2, 1, 0), (0, 3, 0)]
    table = pd.DataFrame([splits[item % 5] for item in items], columns=["hate", "rude", "fine"])
    return week(items, ["anyone"])[["item", "text"]].join(table + list(more))


COUNTS = ("--layout", "counts", "--columns", "hate,rude,fine")


@pytest.mark.parametrize(("answer", "votes"), [("--all-votes", 5), ("--new-votes", 8)])
def test_anonymous_votes_that_may_include_the_old_are_asked_about(send, workspace, answer, votes):
    send(tallies(range(30)), *COUNTS)
    grown = tallies(range(30), more=(1, 0, 1))
    for options in ([], ["--same-items"]):
        assert "--all-votes or --new-votes" in send(grown, "--append", *options, refused=True)
    assert send(grown, "--append", answer)["annotations"] == 30 * votes
    numbers = {f"vote {number + 1}" for number in range(votes)}
    assert set(workspace.datasets.load("d").annotations["annotator"]) == numbers


def test_anonymous_votes_are_settled_by_their_counts_where_they_can_be(send):
    send(tallies(range(30)), *COUNTS)
    assert send(tallies(range(40)), "--append")["annotations"] == 120
    others = tallies(range(40)).rename(columns={"hate": "fine", "fine": "hate"})
    assert send(others, "--append")["annotations"] == 240


def test_numbered_rows_of_votes_that_grew_are_not_taken_for_new_items(send):
    send(tallies(range(30)).drop(columns=["item", "text"]), *COUNTS)
    grown = tallies(range(30), more=(1, 0, 1)).drop(columns=["item", "text"])
    assert "--same-items" in send(grown, "--append", refused=True)
    reply = send(grown, "--append", "--all-votes")
    assert (reply["items"], reply["annotations"]) == (30, 150)


def test_all_votes_so_far_correct_the_old_ones_and_leave_a_reviewers(send, workspace):
    send(tallies(range(30)), *COUNTS)
    dataset = workspace.datasets.load("d")
    decided = tallies([0]).assign(context=None, reviewer="ann", label="fine")
    workspace.datasets.save(
        "d", with_decisions(dataset, "q", {"q": decided}, [dataset]), new_version=True
    )
    corrected = tallies(range(30))
    corrected.loc[0, ["hate", "rude"]] = 2, 1
    assert "--all-votes" in send(corrected, "--append", *COUNTS, refused=True)
    assert "loses 1 vote" in said(send(corrected, "--append", *COUNTS, "--all-votes"))
    votes = workspace.datasets.load("d").votes()
    assert votes.loc["p0"].to_dict() == {"hate": 2, "rude": 1, "fine": 1}
    assert votes.to_numpy().sum() == 91


@pytest.mark.parametrize("field", ["missing", "keep"])
@pytest.mark.parametrize("layout", ["long", None])
def test_a_question_about_rows_reaches_the_user(send, workspace, field, layout):
    """Also if the file needs another layout than the stored one."""
    send(week(range(20)))
    datasets, question = workspace.datasets, Question("Are those labels?", field)

    def read(recipe):
        raise question if recipe.layout == layout else DissensusError("That isn't its layout.")

    with pytest.raises(Question, match="Are those labels"):
        prepare_import(datasets, "d", Recipe(), read, append=True)
    info = datasets.info("d")
    attempt = fit_recipe(info.recipe, datasets.load_all(info), Recipe(), read, already_read=True)
    assert (attempt.recipe.layout, attempt.outcome) == (layout, question)


def with_a_code(items):
    """Ratings from 1 to 5, and three of 999, under another heading for the annotator."""
    table = week(items, labels="12345").rename(columns={"annotator": "rater"})
    return table.assign(label=table["label"].mask(table.index % 20 == 7, "999"))


def test_a_code_in_a_later_file_is_asked_about(send):
    send(week(range(20), labels="12345"))
    assert "--missing" in send(with_a_code(range(20, 40)), "--append", refused=True)
    reply = send(with_a_code(range(20, 40)), "--append", "--missing", "label=999")
    assert (reply["annotations"], reply["labels"]) == (117, list("12345"))
