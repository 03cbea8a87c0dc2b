"""Outside judges' answers are matched to the labels, or counted; never guessed."""

import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, read_judges
from dissensus.importing.demo.simulation import demo_dataset
from dissensus.importing.judges import likely_judges
from tests.helpers import from_rows, random_dataset, read, slider, source

DATA = from_rows("no,yes,no,yes,no,no / no,yes,yes,yes,no,no", "no,yes")
STARS = from_rows("1,2,3,3,2,1 / 1,3,3,2,2,1", "1,2,3")


def judges_in(content, dataset=DATA, name="answers.csv", **options):
    return read_judges(dataset, source(content, name), **options)


def test_labels_are_matched_by_spelling_and_the_rest_is_counted():
    [judge] = judges_in(
        "item,bot\ni000,No.\ni001, YES \ni002,I'm sorry but I can't\ni003,maybe yes\ni004,NA\n"
    )
    assert judge.answers.idxmax(axis=1).to_dict() == {"i000": "no", "i001": "yes"}
    outcomes = ["answered", "answered", "refused", "unreadable", "missing", "missing"]
    assert judge.outcomes(DATA).tolist() == outcomes
    assert judge.unreadable == {"i003": "maybe yes"}


def test_answers_in_other_words_are_asked_about():
    file = "item,bot\ni000,safe\ni001,unsafe\n"
    with pytest.raises(DissensusError, match="Say which label each answer means"):
        judges_in(file)
    [judge] = judges_in(file, labels={"Safe": "no", "unsafe": "YES"})
    assert judge.answers["yes"].tolist() == [0, 1]


def test_numbers_are_labels_if_they_match_and_otherwise_scores():
    rows = "".join(f"i00{n};{n % 3 + 1}.0;0,{n}5;{n * 40}\n" for n in range(6))
    warnings = []
    found = judges_in("id;stars;score;tokens\n" + rows + "x;1;1;1\n", STARS, warn=warnings.append)
    assert {judge.name: judge.kind for judge in found} == {"stars": "labels", "score": "scores"}
    assert found[1].answers["score"].tolist()[:2] == [0.05, 0.15]
    assert warnings == ["Left out 1 row of answers.csv about items that the dataset lacks."]


@pytest.mark.parametrize(
    "content",
    [
        "item,bot_yes,bot_no\ni000,0.2,0.8\ni001,0.9,0.1\ni002,0.9,0.9\n",
        "item,bot (no),bot (yes)\ni000,80,20\ni001,10,90\ni002,error,\n",
        '{"item": "i000", "bot": {"no": 0.8, "yes": 0.2}}\n'
        '{"item": "i001", "bot": {"no": 0.1, "yes": 0.9}}\n'
        '{"item": "i002", "bot": {"no": 7, "yes": 2}}\n',
    ],
)
def test_a_column_for_each_label_is_one_judge(content):
    [judge] = judges_in(content)
    assert (judge.name, judge.kind, list(judge.unreadable)) == ("bot", "probabilities", ["i002"])
    assert judge.answers["yes"].tolist() == pytest.approx([0.2, 0.9])


def test_prompts_that_are_numbered_like_the_labels_stay_apart():
    found = judges_in("item,prompt_1,prompt_2,prompt_3\ni000,1,2,1\ni001,3,3,2\n", STARS)
    assert [judge.kind for judge in found] == ["labels"] * 3


def test_a_row_number_and_the_models_name_are_no_judges():
    found = judges_in(",item,model,bot\n0,i000,gpt,no\n1,i001,gpt,yes\n", warn=pytest.fail)
    assert [judge.name for judge in found] == ["bot"]


def test_a_row_for_each_item_and_model():
    found = judges_in("item,model,label\ni000,a,no\ni000,b,yes\ni001,a,yes\n")
    assert {j.name: j.answers["yes"].tolist() for j in found} == {"a": [0, 1], "b": [1]}


def test_two_answers_for_one_item_are_refused_but_a_repeated_row_is_not():
    assert len(judges_in("item,bot\ni000,no\ni000,no\n")[0].answers) == 1
    with pytest.raises(DissensusError, match="different answers for the same item"):
        judges_in("item,bot\ni000,no\ni000,yes\n")


def test_texts_outrank_numbers_that_only_coincide_with_the_ids():
    data = random_dataset(0, items=30, density=1)
    data = data.replace(items=data.items.assign(text="Post " + data.items.index))
    file = pd.DataFrame(
        {"text": [f"Post {29 - n}" for n in range(30)], "score": np.arange(30) / 31}
    )
    [judge] = judges_in(file.to_csv(index_label="id"), data)
    assert judge.answers.at["29", "score"] == 0
    with pytest.raises(DissensusError, match="holds this dataset's item ids"):
        judges_in("key,score\nx,1\ny,2\n", data)


def test_a_scale_that_was_cut_in_two_still_knows_its_old_labels():
    [judge] = judges_in("item,bot\ni000,1\ni001,3\ni002,2\n", STARS.binarised(["3"]))
    assert judge.answers["3"].tolist() == [0, 1, 0]


def test_an_import_offers_the_columns_that_look_like_a_models():
    people, model = ["fine", "hate"], ["Fine", "Hate"]
    rows = [
        f"p{n},{who},{people[n % 2]},Post {n},{n / 41:.3f},{model[n % 3 == 0]},{n * 7},web"
        for n in range(40)
        for who in "abc"
    ]
    header = "item,annotator,label,text,vendor,gpt4,views,site\n"
    dataset = read(header + "\n".join(rows), label=("label",)).dataset
    assert likely_judges(dataset) == ["vendor", "gpt4"]


def test_only_the_demo_has_the_simulated_judges(small):
    assert [judge.simulated for judge in read_judges(demo_dataset())] == [True, True]
    with pytest.raises(DissensusError, match="looks like a model's answers"):
        read_judges(small)


def test_a_threshold_is_only_for_scores():
    with pytest.raises(DissensusError, match="A threshold is for scores"):
        judges_in("item,bot\ni000,no\n", threshold=0.5)


def test_an_error_code_is_no_score_and_stars_are_no_points_of_a_slider():
    [judge] = judges_in("item,bot\ni000,1\ni001,2\ni002,9\ni003,3\n", STARS)
    assert (judge.kind, judge.unreadable) == ("labels", {"i002": "9"})
    stars = "item,bot\ni000,1\ni001,2\ni002,3\n"
    assert judges_in(stars, slider(5))[0].kind == "scores"
    assert judges_in(stars, STARS, scores=True)[0].kind == "scores"
