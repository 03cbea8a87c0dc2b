"""A dataset written the way that each layout's users would have it. Each returns a file."""

import gzip
import io
import json
import zipfile

import pandas as pd

from tests.helpers import source
from tests.importing.tool_writers import TOOL_WRITERS


def csv(table, **options):
    return source(pd.DataFrame(table).to_csv(index=False, **options))


def as_json(content):
    return source(json.dumps(content), "export.json")


def zipped(files, name="all.zip"):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return source(content.getvalue(), name)


def workbook(sheets, **options):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False, **options)
    return source(content.getvalue(), "book.xlsx")


FORMATS = {
    "csv": csv,
    "tsv": lambda table: csv(table, sep="\t"),
    "utf-16": lambda table: source(table.to_csv(index=False, sep=";").encode("utf-16")),
    "excel": lambda table: workbook({"Sheet1": table}, startrow=2, startcol=1),
    "json": lambda table: source(table.to_json(orient="records")),
    "json columns": lambda table: source(table.to_json()),
    "json split": lambda table: source(table.to_json(orient="split", index=False)),
    "json wrapped": lambda table: as_json({"version": 2, "rows": table.to_dict("records")}),
    "json lines": lambda table: source(table.to_json(orient="records", lines=True)),
    "parquet": lambda table: source(table.to_parquet()),
    "gzip": lambda table: source(gzip.compress(csv(table).data, mtime=0), "posts.csv.gz"),
    "zip": lambda table: zipped(
        {"x/posts.csv": csv(table).data, "README.md": "", "__MACOSX/._a": ""}
    ),
}


def _items(rows):
    return rows.groupby(["item", "text"])


def wide(rows):
    return csv(
        rows.pivot(index=["item", "text"], columns="annotator", values="label").reset_index()
    )


def survey(rows):
    return csv(rows.pivot(index="annotator", columns="text", values="label").reset_index())


def lists(rows):
    return csv(_items(rows).agg(lambda cells: repr(list(cells))).reset_index())


def pairs(rows):
    numbered = rows.assign(slot=_items(rows).cumcount() + 1)
    table = numbered.pivot(index=["item", "text"], columns="slot", values=["annotator", "label"])
    return csv(
        table.set_axis([f"{name}_{slot}" for name, slot in table.columns], axis=1).reset_index()
    )


def nested(rows):
    return as_json(
        [
            {
                "id": item,
                "text": text,
                "judgments": votes[["annotator", "label"]].to_dict("records"),
            }
            for (item, text), votes in _items(rows)
        ]
    )


def lewidi(rows, year=2025):
    def labels(votes):
        by_annotator = dict(zip(votes["annotator"], votes["label"], strict=True))
        return by_annotator if year == 2025 else ",".join(votes["label"])

    return as_json(
        {
            item: {
                "text": {"reply": text} if year == 2025 else text,
                "annotators": ",".join(votes["annotator"]),
                "annotations": labels(votes),
                "soft_label": votes["label"].value_counts(normalize=True).to_dict(),
            }
            for (item, text), votes in _items(rows)
        }
    )


def studio_annotation(who, label, cancelled=False):
    result = [{"from_name": "tone", "type": "choices", "value": {"choices": [label]}}]
    return {"completed_by": who, "was_cancelled": cancelled, "result": result}


def label_studio(rows):
    return as_json(
        [
            {
                "id": item,
                "data": {"text": text},
                "annotations": [
                    *(studio_annotation({"id": v.annotator}, v.label) for v in votes.itertuples()),
                    studio_annotation(99, "void", cancelled=True),
                ],
            }
            for (item, text), votes in _items(rows)
        ]
    )


def _with_void(rows, column, good, bad):
    void = rows.head(2).assign(annotator="spammer", label="void", **{column: bad})
    return pd.concat([void, rows.assign(**{column: good})])


def prodigy(rows):
    table = _with_void(rows, "answer", "accept", ["reject", "ignore"])
    table = table.assign(accept=[[label] for label in table.pop("label")])
    table = table.rename(columns={"item": "_input_hash", "annotator": "_annotator_id"})
    return source(table.to_json(orient="records", lines=True), "db.jsonl")


def mturk(rows):
    names = {"item": "HITId", "annotator": "WorkerId", "text": "Input.text", "label": "Answer.tone"}
    return csv(_with_void(rows, "AssignmentStatus", "Approved", "Rejected").rename(columns=names))


def crowdflower(rows):
    names = {"item": "_unit_id", "annotator": "_worker_id"}
    return csv(_with_void(rows, "_tainted", "false", "true").rename(columns=names))


def toloka(rows):
    names = {"annotator": "ASSIGNMENT:worker_id", "text": "INPUT:text", "label": "OUTPUT:tone"}
    table = _with_void(rows, "ASSIGNMENT:status", "APPROVED", "REJECTED").drop(columns="item")
    return csv(table.rename(columns=names), sep="\t")


def qualtrics(rows):
    table = rows.pivot(index="annotator", columns="text", values="label")
    wording = ["Status", "IP Address", "Response ID", *(f"How rude? - {text}" for text in table)]
    ids = ["Status", "IPAddress", "ResponseId", *(f"Q1_{n + 1}" for n in range(table.shape[1]))]
    body = [["IP Address", "192.0.2.1", *row] for row in table.itertuples()]
    preview = ["Survey Preview", "", "R_0", *body[0][3:]]
    lines = [wording, [json.dumps({"ImportId": name}) for name in ids], preview, *body]
    return source(pd.DataFrame(lines, columns=ids).to_csv(index=False, sep="\t").encode("utf-16"))


WRITERS = {
    "long": csv,
    "wide": wide,
    "survey": survey,
    "lists": lists,
    "pairs": pairs,
    "nested": nested,
    "lewidi": lewidi,
    "label-studio": label_studio,
    "prodigy": prodigy,
    "mturk": mturk,
    "crowdflower": crowdflower,
    "toloka": toloka,
    "qualtrics": qualtrics,
    **TOOL_WRITERS,
}
