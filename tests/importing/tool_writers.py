"""Exports as annotation tools write them. `TOOL_WRITERS` take rows of item, annotator, label, text.

The helpers take votes: for each item's id and text, {annotator: {question: answer}}.
"""

import json

import pandas as pd

from tests.helpers import source


def json_lines(records, name="export.jsonl"):
    return source("".join(json.dumps(record) + "\n" for record in records), name)


def votes_of(rows):
    return {
        key: {row.annotator: {"tone": row.label} for row in own.itertuples()}
        for key, own in rows.groupby(["item", "text"])
    }


def by_question(people):
    """One item's votes as {question: [(annotator, answer)]}."""
    questions = {}
    for person, answers in people.items():
        for question, answer in answers.items():
            questions.setdefault(question, []).append((person, answer))
    return questions


def argilla_records(votes):
    """Argilla 2's `to_json`."""
    return [
        {
            "id": item,
            "fields": {"text": text},
            "metadata": {},
            "suggestions": {"tone": {"value": "void", "score": None, "agent": "a model"}},
            "responses": {
                question: [{"value": answer, "user_id": person} for person, answer in answers]
                for question, answers in by_question(people).items()
            },
            "vectors": {},
            "status": "completed",
            "_server_id": f"server-{item}",
        }
        for (item, text), people in votes.items()
    ]


def labelbox_question(name, answer, nested=()):
    if isinstance(answer, list):
        return {"name": name, "checklist_answers": [{"name": option} for option in answer]}
    option = {"name": answer, "value": "a_code", "classifications": list(nested)}
    return {"name": name, "value": "a_code", "radio_answer": option}


def labelbox_label(person, questions, skipped=False):
    return {
        "label_details": {"created_by": person},
        "performance_details": {"skipped": skipped},
        "annotations": {"objects": [], "classifications": questions, "relationships": []},
    }


def labelbox_records(votes):
    def labels(people):
        for person, answers in people.items():
            yield labelbox_label(person, [labelbox_question(*each) for each in answers.items()])
        yield labelbox_label("idler", [], skipped=True)

    return [
        {
            "data_row": {"id": f"row-{item}", "global_key": item, "row_data": text},
            "projects": {"cl1": {"name": "Posts", "labels": list(labels(people))}},
        }
        for (item, text), people in votes.items()
    ]


def sagemaker_answers(people):
    return [
        {"workerId": person, "annotationData": {"content": json.dumps(form)}}
        for person, form in people.items()
    ]


def sagemaker_records(votes, job="posts"):
    return [
        {
            "source": text,
            job: {"annotationsFromAllWorkers": sagemaker_answers(people)},
            f"{job}-metadata": {"type": "groundtruth/custom", "human-annotated": "yes"},
        }
        for (_, text), people in votes.items()
    ]


def potato_records(votes):
    """Potato 1's `annotated_instances.jsonl`. An answer is {option: value}."""
    return [
        {
            "user_id": person,
            "instance_id": item,
            "displayed_text": text,
            "label_annotations": answers,
            "span_annotations": [],
            "behavioral_data": {"time_string": "Time spent: 0d 0h 0m 4s "},
        }
        for (item, text), people in votes.items()
        for person, answers in people.items()
    ]


def qualtrics_export(columns, people=6):
    """A survey from {name: (wording, import id, answers)}; the answers repeat to fill a column."""
    table = {"ResponseId": ["Response ID", '{"ImportId":"_recordId"}']}
    table["ResponseId"] += [f"R_{number}" for number in range(people)]
    for name, (wording, ids, answers) in columns.items():
        ids = json.dumps(ids if isinstance(ids, dict) else {"ImportId": ids})
        table[name] = [wording, ids, *(answers[n % len(answers)] for n in range(people))]
    return source(pd.DataFrame(table).to_csv(index=False), "survey.csv")


def argilla(rows):
    return source(json.dumps(argilla_records(votes_of(rows))), "records.json")


def labelbox(rows):
    return json_lines(labelbox_records(votes_of(rows)), "export.ndjson")


def sagemaker(rows):
    forms = rows.assign(label=[{"label": label} for label in rows["label"]])
    return json_lines(sagemaker_records(votes_of(forms)), "output.manifest")


def potato(rows):
    keys = {label: str(key) for key, label in enumerate(rows["label"].unique(), start=1)}
    ticked = rows.assign(label=[{label: keys[label]} for label in rows["label"]])
    return json_lines(potato_records(votes_of(ticked)), "annotated_instances.jsonl")


TOOL_WRITERS = {"argilla": argilla, "labelbox": labelbox, "sagemaker": sagemaker, "potato": potato}
