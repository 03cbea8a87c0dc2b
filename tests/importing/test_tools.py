"""The exports of annotation tools and platforms, in the variants that their makers write."""

import json

import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Question, Recipe, import_files
from tests.helpers import source
from tests.importing import tool_writers as tools
from tests.importing.tool_writers import json_lines, qualtrics_export
from tests.importing.writers import as_json, csv, zipped

POSTS = [
    "Somebody has moved the bins again without asking",
    "Thanks to whoever watered my beans last week",
    "That hedge is a disgrace and so is its owner",
]
ITEMS = [(f"p{number}", text) for number, text in enumerate(POSTS)]
VOTES = {
    ITEMS[0]: {"al": {"tone": "rude", "harm": 2}, "bo": {"tone": "kind", "harm": 1}},
    ITEMS[1]: {"al": {"tone": "kind", "harm": 1}, "bo": {"tone": "kind"}},
    ITEMS[2]: {"al": {"tone": "rude", "harm": 3}, "bo": {"tone": "rude", "harm": 2}},
}
TONE = "rude kind kind kind rude rude"
BOTH = {"tone": TONE, "harm": "2 1 1 3 2"}


def read(*files, **recipe):
    """The import, once its saved mapping has been seen to give the same datasets."""
    imported = import_files(*files, recipe=Recipe(**recipe))
    again = import_files(*files, recipe=Recipe.from_json(imported.recipe.to_json()))
    assert [t.fingerprint for t in again.tasks] == [t.fingerprint for t in imported.tasks]
    return imported


def labels(imported):
    """Each task's labels, in the order of the posts and then of the annotators."""

    def in_order(task):
        rows = task.annotations
        texts = task.items.get("text", pd.Series())
        place = rows["item"].map(texts).map({post: n for n, post in enumerate(POSTS)})
        return rows.assign(place=place).sort_values(["place", "item", "annotator"])["label"]

    return {task.task: " ".join(in_order(task)) for task in imported.tasks}


def people(imported):
    return list(imported.dataset.annotators.index)


def texts(imported):
    return sorted(imported.dataset.items["text"])


def dropped(imported):
    return imported.rows.query("outcome == 'dropped'").set_index("reason")["count"].to_dict()


def warned(imported, words):
    return any(words in warning for warning in imported.warnings)


def answering(*answers):
    """Votes from six sets of answers: al's and bo's for each post."""
    return {item: {"al": answers[2 * n], "bo": answers[2 * n + 1]} for n, item in enumerate(ITEMS)}


# Prodigy


def example(post, session, accept, **more):
    fields = {"text": POSTS[post], "_input_hash": post, "_annotator_id": session}
    return fields | {"accept": accept, "answer": "accept"} | more


def sessions(*work):
    return [example(post, who, ["rude" if post else "kind"]) for who, own in work for post in own]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ("may", "june", ["al", "bo"]),
        ("posts-1", "posts-2", ["al", "bo"]),
        ("may", "june", ["rater-1", "rater-2"]),
    ],
)
def test_one_person_in_two_prodigy_datasets_is_one_annotator(first, second, names):
    early = sessions(*((f"{first}-{name}", [0, 1]) for name in names))
    late = sessions(*((f"{second}-{name}", [2]) for name in names))
    for files in ([json_lines(early + late)], [json_lines(early, "a.jsonl"), json_lines(late)]):
        imported = read(*files)
        assert people(imported) == names
        assert warned(imported, "Each name is read as one person")
        assert len(people(read(*files, annotator="_annotator_id"))) == 4


def test_a_mapping_by_session_name_holds_for_a_single_dataset():
    file = json_lines(sessions(("july-al", [0, 1]), ("july-bo", [0, 1])))
    assert people(read(file)) == ["july-al", "july-bo"]
    assert people(read(file, annotator="session name")) == ["al", "bo"]


@pytest.mark.parametrize(
    "ids",
    [
        ["al-main", "bo-main"],
        ["x-expert-1", "x-novice-1", "x-expert-2", "x-novice-2"],
        ["x-anne-marie", "x-jean-marie", "x-bo"],
        ["x-2024-05-01_10-22-33", "x-2024-05-02_09-00-33"],
    ],
)
def test_sessions_that_only_end_alike_stay_apart(ids):
    assert people(read(json_lines(sessions(*((who, [0, 1]) for who in ids))))) == sorted(ids)


def test_the_same_names_on_the_same_items_are_a_question():
    file = json_lines(sessions(*((f"{d}-{who}", [0, 1]) for d in "xy" for who in ("al", "bo"))))
    with pytest.raises(Question, match="label the same items") as asked:
        read(file)
    answers = [len(people(read(file, annotator=option))) for option in asked.value.options]
    assert (asked.value.field, answers) == ("annotator", [2, 4])


def test_a_pseudonym_keeps_sessions_out_of_the_warnings_and_the_dataset():
    work = [("x-alma", [0]), ("x-boris", [0]), ("y-alma", [1]), ("y-boris", [1])]
    imported = read(json_lines(sessions(*work)), pseudonym_key="secret")
    assert len(people(imported)) == 2
    assert "alma" not in str(imported.warnings) + imported.dataset.annotations.to_csv()


@pytest.mark.parametrize(
    ("style", "last", "expected"),
    [
        ("multiple", ["pets"], {"bins": "yes no no no", "pets": "no no yes yes"}),
        ("single", ["pets"], {"accept": "bins pets pets"}),
        (None, ["bins", "pets"], {"bins": "yes no no yes", "pets": "no no yes yes"}),
    ],
)
def test_selecting_nothing_is_an_answer_only_in_a_multiple_choice(style, last, expected):
    config = {"config": {"choice_style": style}} if style else {}
    chosen = [(0, "al", ["bins"]), (0, "bo", []), (1, "al", ["pets"]), (1, "bo", last)]
    assert labels(read(json_lines(example(*each, **config) for each in chosen))) == expected


def test_two_prodigy_questions_about_the_same_examples_are_two_tasks():
    examples = [
        example(post, who, [options[post]], options=[{"id": option} for option in options])
        for options in (["kind", "rude"], ["bins", "pets"])
        for post in (0, 1)
        for who in ("al", "bo")
    ]
    assert labels(read(json_lines(examples))) == {
        "kind / rude": "kind kind rude rude",
        "bins / pets": "bins bins pets pets",
    }


def test_a_label_that_only_a_later_prodigy_file_asks_about_is_a_task():
    def file(label):
        fields = [{"_input_hash": n, "_session_id": who} for n in (0, 1) for who in ("al", "bo")]
        return json_lines((f | {"label": label, "answer": "accept"} for f in fields), label)

    assert list(labels(read(file("HATE"), file("SPAM")))) == ["HATE", "SPAM"]


# Mechanical Turk


def batch(name, inputs="Input.text{}", slots=(1, 2, 3), options=(1, 2, 3, 4, 5), **more):
    """One HIT of three posts with radio buttons. Al picks the nth for post n, and Bo the first."""
    rows = []
    for worker, picks in (("al", options), ("bo", [options[0]] * 3)):
        row = {"HITId": "h", "WorkerId": worker} | more
        for slot, post, pick in zip(slots, POSTS, picks, strict=False):
            row[inputs.format(slot)] = post
            row |= {name.format(slot, o): str(o == pick).lower() for o in options}
        rows.append(row)
    return csv(rows)


@pytest.mark.parametrize(
    "file",
    [
        batch("Answer.rude{}.{}"),
        batch("Answer.rude{}.{}", options=(1, 2, 3)),
        batch("Answer.rude_{}.{}", "Input.text_{}", slots=(0, 1, 2)),
        batch("Answer.{}_rude.{}", "Input.{}_text"),
        batch("Answer.rude{}.{}", **{"Answer.Q7comment": "", "Input.batch2": "x"}),
    ],
)
def test_a_hit_of_several_texts_with_numbered_buttons(file):
    imported = read(file)
    assert labels(imported) == {"rude": "1 1 2 1 3 1"}
    assert texts(imported) == sorted(POSTS)


def test_a_question_s_number_is_not_taken_for_an_item_s():
    imported = read(batch("Answer.q1_{}.{}"))
    assert labels(imported) == {"q1": "1 1 2 1 3 1"}


def test_choosing_one_of_a_hit_s_texts_is_one_item():
    file = source(
        "HITId,WorkerId,Input.text1,Input.text2,Answer.ruder.1,Answer.ruder.2\n"
        "h,al,a,b,true,false\nh,bo,a,b,false,true\ni,al,c,d,true,false\ni,bo,c,d,true,false\n"
    )
    assert labels(read(file)) == {"ruder": "1 2 1 1"}


def test_a_mapping_that_names_numbered_answers_keeps_a_hit_whole():
    imported = read(batch("Answer.rude{}.{}"), label=["Answer.rude2", "Answer.rude3"])
    assert labels(imported) == {"rude2": "2 1", "rude3": "3 1"}


# Qualtrics

RATINGS = {"rude": ["12", "23", "31"], "clear": ["32", "11", "22"]}
RECORDED = {
    "Q_RecaptchaScore": ("Q_RecaptchaScore", "Q_RecaptchaScore", ["1", "0.9"]),
    "Q1_DO_1": ("Rude? - Display Order - a", {"ImportId": "QID1_DO", "choiceId": "1"}, "21"),
    "FL_4_DO_a": ("FL_4 - Block Randomizer - Display Order - a", "FL_4_DO", "12"),
    "t_Click Count": ("Zeitmessung - Klicks", "QID8_CLICK_COUNT", "13"),
    "m_Browser": ("Meta Info - Browser", "QID9_BROWSER", ["Edge", "Safari"]),
    "SC0": ("Score", "SC_0aBcDeFgHiJkLmN", "23"),
}


def survey(name, wording, **more):
    """Two questions about each post, from two respondents, with a heading in some pattern."""
    columns = {}
    for q, (question, answers) in enumerate(RATINGS.items(), start=1):
        for n, post in enumerate(POSTS, start=1):
            code = name.format(q=q, n=n)
            words = wording.format(question=question, post=post)
            columns[code] = (words, code.replace("Q", "QID"), answers[n - 1])
    return qualtrics_export(columns | RECORDED | more, people=2)


@pytest.mark.parametrize(
    ("name", "wording", "task"),
    [
        ("Q{q}_{n}", "How {question} is it? - {post}", "How {} is it?"),
        ("Q{n}_{q}", "{post} - {question}", "{}"),
        ("{n}_Q{q}", "{post} - How {question} is [Field-1]?", "How {} is [Field-1]?"),
        ("Q{n}{q}", "How {question} is it? {post}", "How {} is it?"),
        ("Q{n}{q}", "{post}\n\nHow {question} is it?", "How {} is it?"),
    ],
)
def test_qualtrics_questions_about_the_same_items_are_tasks(name, wording, task):
    imported = read(survey(name, wording))
    assert labels(imported) == {
        task.format("rude"): "1 2 2 3 3 1",
        task.format("clear"): "3 2 1 1 2 2",
    }
    assert texts(imported) == sorted(POSTS)
    assert list(imported.dataset.traits) == []
    assert warned(imported, "Left out 6 columns that Qualtrics filled in itself")


def test_questions_repeated_about_items_that_the_export_does_not_show():
    imported = read(survey("Q{n}{q}", "How {question} was it?"))
    assert labels(imported) == {
        "How rude was it?": "1 2 2 3 3 1",
        "How clear was it?": "3 2 1 1 2 2",
    }


def test_the_label_columns_overrule_how_a_survey_s_headings_were_divided():
    file = survey("Q{q}_{n}", "{question} - {post}")
    assert texts(read(file, label=POSTS)) == ["clear", "rude"]
    assert len(read(file, label="label").dataset.items) == 6
    assert len(read(file, columns=["Q1_1", "Q1_2", "Q1_3"]).dataset.items) == 3


def test_a_second_question_may_have_another_scale_or_tick_boxes():
    columns = {}
    for n, post in enumerate(POSTS):
        columns[f"Q1_{n}"] = (f"Rude? - {post}", f"QID1_{n}", RATINGS["rude"][n])
        columns[f"Q2_{n}"] = (f"Remove? - {post}", f"QID2_{n}", ["keep", "remove"])
        box = {"ImportId": "QID3", "choiceId": str(n)}
        columns[f"Q3_{n}"] = (f"Which are true? - {post}", box, ["1" if n else "", ""])
    assert labels(read(qualtrics_export(columns, people=2))) == {
        "Rude?": "1 2 2 3 3 1",
        "Remove?": "keep remove keep remove keep remove",
        "Which are true?": "no yes yes",
    }


def one_matrix(**more):
    rows = zip(POSTS, RATINGS["rude"], strict=True)
    columns = {
        f"Q1_{n}": (f"Rude? - {post}", f"QID1_{n}", own) for n, (post, own) in enumerate(rows)
    }
    return qualtrics_export(columns | RECORDED | more)


def test_embedded_data_and_the_respondent_s_age_are_traits_and_timings_are_not():
    file = one_matrix(arm=("arm", "arm", "12"), Q7=("How old are you?", "QID7_TEXT", ["30", "41"]))
    imported = read(file)
    assert (list(labels(imported)), texts(imported)) == (["label"], sorted(POSTS))
    assert list(imported.dataset.traits) == ["arm", "How old are you?"]
    assert list(read(file, traits="Meta Info - Browser").dataset.traits) == ["Meta Info - Browser"]


def test_different_questions_about_different_items_get_a_warning():
    more = {f"Q2_{n}": (f"Funny? - Joke {n}", f"QID2_{n}", "132") for n in (1, 2)}
    assert warned(read(one_matrix(**more)), '"Rude?" and "Funny?" are read as items of one task')


def test_the_oldest_qualtrics_export_numbers_its_own_columns():
    file = source(
        "V1,V2,V3,V7,Q1_1,Q1_2,Q2_1\n"
        "ResponseID,ResponseSet,Name,Status,Rude?-first,Rude?-second,Timing-Click Count\n"
        "R_1,Default,Al,0,1,2,1\nR_2,Default,Bo,0,2,1,2\nR_3,Default,Cy,1,1,1,2\n"
    )
    imported = read(file)
    assert (labels(imported), people(imported)) == ({"label": "1 2 2 1"}, ["R_1", "R_2"])
    assert list(imported.dataset.traits) == []


# Argilla

UNSUBMITTED = {"cy": "draft", "di": "discarded"}


def with_status(shape):
    """`VOTES` with a draft and a discarded response to each post, in a shape that says so."""
    records = []
    for (item, text), own in VOTES.items():
        own = own | {who: {"tone": "void", "harm": 9} for who in UNSUBMITTED}
        answers = {
            question: [
                {"user_id": who, "value": value, "status": UNSUBMITTED.get(who, "submitted")}
                for who, value in each
            ]
            for question, each in tools.by_question(own).items()
        }
        records.append(shape(item, text, answers))
    return records


def flat(item, text, answers):
    record = {"id": item, "status": "completed", "text": text, "tone.suggestion": "void"}
    for question, each in answers.items():
        for key, ending in (("value", ""), ("user_id", ".users"), ("status", ".status")):
            record[f"{question}.responses{ending}"] = [answer[key] for answer in each]
    return record


def feedback(item, text, answers):
    return {"text": text, **answers, "tone-suggestion": "void", "external_id": None}


def early_feedback(item, text, answers):
    lists = {question: pd.DataFrame(each).to_dict("list") for question, each in answers.items()}
    return {"text": text, **lists, "external_id": item}


def feedback_record(item, text, answers):
    responses = {}
    for question, each in answers.items():
        for answer in each:
            blank = {"user_id": answer["user_id"], "values": {}, "status": answer["status"]}
            own = responses.setdefault(answer["user_id"], blank)
            own["values"][question] = {"value": answer["value"]}
    return {"fields": {"text": text}, "responses": list(responses.values()), "external_id": item}


def numpy_csv(records):
    return csv(pd.DataFrame(records).map(lambda v: np.array(v) if isinstance(v, list) else v))


@pytest.mark.slow
@pytest.mark.parametrize("shape", [flat, feedback, early_feedback, feedback_record])
@pytest.mark.parametrize(
    "write", [json_lines, csv, numpy_csv, lambda rows: source(pd.DataFrame(rows).to_parquet())]
)
def test_argilla_s_drafts_and_discarded_answers_are_counted_and_left_out(shape, write):
    imported = read(write(with_status(shape)))
    assert (labels(imported), texts(imported)) == (BOTH, sorted(POSTS))
    assert dropped(imported).items() >= {"a draft": 3, "discarded": 3}.items()
    assert not warned(imported, "drafts")


def test_argilla_s_suggestions_are_nobody_s_labels():
    records = tools.argilla_records(VOTES | {("p9", "Nobody got to this one"): {}})
    imported = read(as_json(records))
    assert labels(imported) == BOTH
    assert dropped(imported) == {"nobody labelled it": 1, "a suggestion, not a person's label": 4}
    assert warned(imported, "doesn't say which answers were drafts")


def test_each_kind_of_argilla_question():
    answers = [
        {
            "label": "rude" if n % 2 else "kind",
            "topics": ["bins"] if n < 2 else [],
            "why": f"it reads that way to me, take {n}",
            "names": [{"label": "who", "start": 0, "end": 3}] if n == 0 else [],
        }
        for n in range(6)
    ]
    imported = read(as_json(tools.argilla_records(answering(*answers))))
    assert labels(imported) == {
        "label": "kind rude kind rude kind rude",
        "topics: bins": "yes yes no no no no",
    }
    assert warned(imported, '"why" look like typed remarks')
    assert warned(imported, 'Left out 1 answer under "names"')


def test_a_list_of_users_and_values_alone_is_not_argilla():
    votes = [{"user_id": "al", "value": "a"}, {"user_id": "bo", "value": "b"}]
    records = [{"external_id": n, "text": post, "votes": votes} for n, post in enumerate(POSTS)]
    assert read(as_json(records)).recipe.layout == "nested"


# Labelbox


def test_labelbox_s_checklists_nested_questions_and_skips():
    topics = [["bins"], ["bins", "pets"], ["pets"], None, ["pets"], ["bins"]]
    answers = [
        {"tone": tone} | ({"topics": own} if own else {})
        for tone, own in zip(TONE.split(), topics, strict=True)
    ]
    records = tools.labelbox_records(answering(*answers))
    first, last = (records[n]["projects"]["cl1"]["labels"][0]["annotations"] for n in (0, 2))
    for own, how in ((first, "very"), (last, "slightly")):
        nested = [tools.labelbox_question("how", how)]
        own["classifications"][0] = tools.labelbox_question("tone", "rude", nested)
    first["objects"] = [{"name": "person", "location": {"start": 0, "end": 7}}]
    imported = read(json_lines(records))
    assert labels(imported) == {
        "tone": TONE,
        "tone: how": "very slightly",
        "topics: bins": "yes yes no no no yes",
        "topics: pets": "no yes yes no yes no",
    }
    assert dropped(imported) == {"skipped": 3}
    assert warned(imported, 'ticked nothing under "topics"')
    assert warned(imported, 'under "objects"')


@pytest.mark.parametrize("write", [as_json, csv])
@pytest.mark.parametrize(
    "label",
    [
        lambda tone: {
            "objects": [],
            "classifications": [{"title": "tone", "answer": {"title": tone}}],
        },
        lambda tone: {"tone": tone},
    ],
)
def test_labelbox_s_older_export(write, label):
    rows = [
        {"DataRow ID": item, "Labeled Data": text, "Created By": who, "Label": label(own["tone"])}
        for (item, text), votes in VOTES.items()
        for who, own in votes.items()
    ]
    imported = read(write([*rows, rows[0] | {"Created By": "cy", "Label": "Skip"}]))
    assert (labels(imported), dropped(imported)) == ({"tone": TONE}, {"skipped": 1})


def test_a_labelbox_export_without_its_annotators_says_how_to_get_them():
    text = json.dumps(tools.labelbox_records(VOTES)).replace("label_details", "other")
    with pytest.raises(DissensusError, match='"label details"'):
        read(source(text))


# SageMaker Ground Truth


@pytest.mark.parametrize("job", ["posts", "label"])
def test_each_kind_of_field_in_a_sagemaker_form(job):
    forms = [
        {
            "tone": {"label": tone},
            "harm": {"1": n in (1, 2), "2": n > 2},
            "topics": {"labels": ["bins"] if n < 2 else []},
            "spam": {"on": n == 5},
        }
        for n, tone in enumerate(TONE.split())
    ]
    assert labels(read(json_lines(tools.sagemaker_records(answering(*forms), job)))) == {
        "tone": TONE,
        "topics: bins": "yes yes no no no no",
        "spam": "false false false false false true",
        "harm": "1 1 2 2 2",
    }


def test_a_sagemaker_consolidation_request():
    request = [
        {
            "datasetObjectId": item,
            "dataObject": {"content": text},
            "annotations": tools.sagemaker_answers(own),
        }
        for (item, text), own in VOTES.items()
    ]
    imported = read(as_json(request))
    assert (labels(imported), texts(imported)) == (BOTH, sorted(POSTS))


def test_sagemaker_s_worker_responses_are_a_file_for_each_item():
    files = {
        f"iteration-1/{n}/2024-05-01.json": json.dumps(
            {"answers": [{"answerContent": form, "workerId": who} for who, form in own.items()]}
        )
        for n, own in enumerate(VOTES.values())
    }
    assert labels(read(zipped(files))) == BOTH


# Potato


def test_each_kind_of_potato_question():
    answers = [
        {
            "tone": {tone: f"tone:::{tone}"},
            "harm": {f"scale_{n + 5}": str((n + 5) % 10)},
            "slider": {"anger": str(10 * n)},
            "place": {"select-one": "garden" if n > 1 else "street"},
            "feel": {"sad": "low" if n else "high", "glad": "high" if n > 3 else "low"},
        }
        | ({"topics": {"bins": "1", "pets": "2"} if n else {"bins": "1"}} if n < 2 else {})
        for n, tone in enumerate(TONE.split())
    ]
    consent = {("consent.html", ""): {"al": {"I agree to take part.": {"Yes": "true"}}}}
    imported = read(json_lines(tools.potato_records(consent | answering(*answers))))
    assert labels(imported) == {
        "tone": TONE,
        "harm": "5 6 7 8 9 10",
        "anger": "0 10 20 30 40 50",
        "place": "street street garden garden garden garden",
        "feel: sad": "high low low low low low",
        "feel: glad": "low low low low high high",
        "topics: bins": "yes yes no no no no",
        "topics: pets": "no yes no no no no",
    }
    assert dropped(imported) == {"a survey page, a practice item or an attention check": 1}


def test_potato_s_folder_for_each_person():
    records = tools.potato_records(answering(*({"tone": {t: "true"}} for t in TONE.split())))
    own = {"al": [], "bo": []}
    for record in records:
        own[record.pop("user_id")].append({"id": record.pop("instance_id")} | record)
    files = {f"out/{who}/annotated_instances.jsonl": json_lines(own[who]).data for who in own}
    imported = read(zipped(files))
    assert (labels(imported), len(people(imported))) == ({"tone": TONE}, 2)


def test_potato_2_s_json_lines():
    records = [
        {
            "instance_id": item,
            "user_id": who,
            "labels": {question: {str(value): str(value)} for question, value in answers.items()},
            "spans": {},
            "links": {},
        }
        for (item, _), own in VOTES.items()
        for who, answers in own.items()
    ]
    assert labels(read(json_lines(records))) == BOTH
