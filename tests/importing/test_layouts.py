import pandas as pd
import pytest

from dissensus import DissensusError, Question, Recipe, import_files, measure_agreement
from tests.helpers import read, source
from tests.importing.test_properties import random_rows, read_back, triples
from tests.importing.writers import (
    WRITERS,
    as_json,
    csv,
    studio_annotation,
    workbook,
    zipped,
)

WIDE = "item,ann,bo,cy\na,0,0,0\nb,1,1,1\nc,1,0,1\nd,0,0,0\n"


def alpha(imported):
    return round(measure_agreement(imported.dataset).alpha.value, 3)


def test_a_wide_table_says_which_way_round_it_was_read():
    imported = read(WIDE)
    assert alpha(imported) == 0.686
    assert 'Each of the 4 rows was read as an item, and each of "ann"' in imported.warnings[0]
    assert alpha(read(WIDE.replace("item", "id"), layout="survey")) == -0.152


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (WIDE.replace("item", ""), ["wide", "survey"]),
        ("text,toxic,spam\nhello there,0,1\ngo away,1,0\n", ["wide", "aggregated"]),
    ],
)
def test_a_table_that_reads_two_ways_is_a_question(content, options):
    with pytest.raises(Question) as asked:
        read(content)
    assert (asked.value.field, asked.value.options) == ("layout", options)


def test_gold_and_remarks_are_not_annotators():
    content = "id,rater_1,rater_2,rater_2_notes,gold\n1,a,b,,a\n2,b,b,hard one,b\n"
    assert list(read(content).dataset.annotators.index) == ["rater_1", "rater_2"]


def test_wide_columns_can_name_a_task_too():
    tasks = read("id,ann1_hate,ann1_irony,ann2_hate,ann2_irony\n1,0,1,1,1\n2,0,0,0,1\n").tasks
    assert {task.task: "".join(task.annotations["label"]) for task in tasks} == {
        "hate": "0100",
        "irony": "1101",
    }


def test_lists_that_do_not_line_up_are_left_out_and_counted():
    imported = read('id,annotators,labels\n1,"a,b","0,1"\n2,"a,b,c","0,1"\n3,"b,c","1,1"\n')
    assert len(imported.dataset.annotations) == 4
    assert ["dropped", "lists of different lengths", 1, "rows"] in imported.rows.to_numpy().tolist()


@pytest.mark.parametrize("layout", ["prodigy", "mturk", "crowdflower", "toloka"])
def test_every_row_of_an_export_is_accounted_for(layout):
    rows = random_rows(0)
    outcomes = import_files(WRITERS[layout](rows)).rows.groupby("outcome")["count"].sum()
    assert outcomes.to_dict() == {"dropped": 2, "kept": len(rows)}


def test_label_studio_with_a_server_and_a_file_for_each_annotator():
    rows, files = random_rows(0), {}
    for offset, (name, own) in enumerate(rows.groupby("annotator")):
        tasks = [
            {
                "id": 3 * offset + n,
                "data": {"text": row.text},
                "annotations": [studio_annotation(1, row.label)],
            }
            for n, row in enumerate(own.itertuples())
        ]
        files[f"export_{name}.json"] = as_json(tasks).data
    assert read_back(import_files(zipped(files))) == triples(rows)


def test_a_label_studio_task_can_hold_several_questions():
    annotations = [studio_annotation(who, "rude") for who in (1, 2)]
    for stars, annotation in enumerate(annotations):
        annotation["result"].append(
            {"from_name": "harm", "type": "rating", "value": {"rating": stars + 3}}
        )
    imported = import_files(
        as_json([{"id": 1, "data": {"text": "hi"}, "annotations": annotations}])
    )
    assert {task.task: list(task.annotations["label"]) for task in imported.tasks} == {
        "tone": ["rude", "rude"],
        "harm": ["3", "4"],
    }


def test_a_file_or_a_sheet_for_each_annotator():
    rows = random_rows(0)
    tables = {name: own.drop(columns="annotator") for name, own in rows.groupby("annotator")}
    files = [source(csv(table).data, f"labels_{name}.csv") for name, table in tables.items()]
    assert read_back(import_files(*files)) == triples(rows)
    with pytest.raises(Question, match="Which sheet"):
        import_files(workbook(tables))
    assert read_back(import_files(workbook(tables), recipe=Recipe(sheet=list(tables)))) == triples(
        rows
    )


def test_splits_come_from_file_names_and_reused_ids_stay_apart():
    train = source("id,rater,label,text\n1,a,0,first\n1,b,1,first\n", "x_train.csv")
    test = source("ID,annotator,Label,Text\n1,a,1,second\n1,b,1,second\n", "x_test.csv")
    items = import_files(train, test).dataset.items
    assert items["split"].to_dict() == {"test/1": "test", "train/1": "train"}
    assert import_files(test, train).dataset.items.equals(items)


def test_the_source_file_can_be_a_trait():
    header = "item,annotator,label\n"
    files = [
        source(header + "1,a,0\n2,a,1\n1,b,0\n2,b,0\n", "experts.csv"),
        source(header + "1,c,1\n2,c,1\n1,d,0\n2,d,1\n", "crowd.csv"),
    ]
    groups = import_files(*files).dataset.annotators["source file"]
    assert groups.tolist() == ["experts", "experts", "crowd", "crowd"]


def test_texts_and_prolific_profiles_in_files_of_their_own():
    labels = source("item,annotator,label\n1,a,0\n1,b,1\n1,c,1\n2,a,1\n2,b,1\n2,c,0\n")
    texts = source("item,text\n1,first\n2,second\n", "texts.csv")
    people = source(
        "Submission id,Participant id,Status,Time taken,Sex\n"
        "s1,a,APPROVED,50,Female\ns2,b,APPROVED,60,Male\ns3,c,REJECTED,5,CONSENT_REVOKED\n",
        "prolific.csv",
    )
    imported = import_files(labels, annotators=people, items=texts)
    assert imported.dataset.items["text"].tolist() == ["first", "second"]
    assert imported.dataset.annotators.to_dict() == {"Sex": {"a": "Female", "b": "Male"}}
    assert imported.rows.iloc[0].tolist() == [
        "dropped",
        "rejected or returned on Prolific",
        2,
        "rows",
    ]
    assert import_files(texts, people, labels).dataset.fingerprint == imported.dataset.fingerprint


def test_aggregated_labels_take_their_texts_from_an_item_file():
    labels, texts = source("id,label\n1,0\n2,1\n"), source("id,text\n1,first\n2,second\n", "t.csv")
    items = import_files(labels, items=texts, recipe=Recipe(layout="aggregated")).dataset.items
    assert items.to_dict("list") == {"text": ["first", "second"], "label": ["0", "1"]}
    with pytest.raises(DissensusError, match=r"t\.csv is an annotator file"):
        import_files(labels, annotators=texts, recipe=Recipe(layout="aggregated"))


def test_a_side_file_with_several_sheets_is_not_a_question_that_nothing_answers():
    people = pd.DataFrame({"annotator": ["a", "b"], "age": [30, 40]})
    with pytest.raises(DissensusError, match=r'"old" and "new".* a file of its own') as raised:
        import_files(csv(random_rows(0)), annotators=workbook({"old": people, "new": people}))
    assert not isinstance(raised.value, Question)


def test_a_file_that_belongs_to_nothing_is_named():
    with pytest.raises(DissensusError, match=r"No column of other\.csv"):
        import_files(csv(random_rows(0)), source("a,b\nq,r\n", "other.csv"))


def test_an_item_can_be_several_columns_that_never_run_together():
    table = pd.DataFrame({"a": ["x/y", "x"], "b": ["z", "y/z"], "rater": "r", "label": ["0", "1"]})
    assert len(import_files(csv(table), recipe=Recipe(item=["a", "b"])).dataset.items) == 2


def test_rows_that_answer_another_task_are_not_called_dropped():
    examples = [
        {
            "text": f"post {n}",
            "_input_hash": n,
            "label": label,
            "answer": answer,
            "_annotator_id": who,
        }
        for n in range(3)
        for who, answer in (("a", "accept"), ("b", "reject"))
        for label in ("HATE", "IRONY")
    ]
    imported = import_files(as_json(examples))
    assert imported.rows.groupby("outcome")["count"].sum().to_dict() == {"kept": 6, "other task": 6}
    assert imported.warnings == []
