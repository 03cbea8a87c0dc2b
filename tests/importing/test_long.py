import io

import pandas as pd
import pytest

from dissensus import DissensusError, Scale, measure_agreement
from tests.helpers import read

HEADER = "item,annotator,label\n"
POSTS = """post_id,rater,label,text,age,region
1,007,hate,"You again, café ""genius""?",31,NA
1,7,ok,"You again, café ""genius""?",DATA_EXPIRED,EU
2,007,ok,Déjà vu: nice one,31,NA
2,7,ok,Déjà vu: nice one,DATA_EXPIRED,EU
1,8,ok,"You again, café ""genius""?",45,EU
2,8,hate,Déjà vu: nice one,45,EU
"""


def test_columns_traits_and_scale_are_guessed():
    imported = read(POSTS)
    dataset = imported.dataset
    assert dataset.scale == Scale("binary", ("ok", "hate"))
    assert dataset.items["text"].tolist() == ['You again, café "genius"?', "Déjà vu: nice one"]
    assert dataset.annotators["region"].to_dict() == {"007": "NA", "7": "EU", "8": "EU"}
    assert dataset.annotators["age"].dropna().to_dict() == {"007": 31, "8": 45}
    assert imported.warnings == []


def resaved(separator=",", encoding="utf-8", newline="\n", before=""):
    table = pd.read_csv(io.StringIO(POSTS), dtype=str, keep_default_na=False)
    text = table.to_csv(index=False, sep=separator, lineterminator=newline)
    return (before + text).encode(encoding)


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        resaved("\t"),
        resaved(";", "cp1252", "\r\n"),
        resaved("|", newline="\r"),
        resaved(encoding="utf-8-sig"),
        resaved("\t", "utf-16"),
        resaved(before="Export of 3 May\n\n"),
        resaved(before="Export,,,,,\n,,,,,\n"),
        resaved(";", before="sep=;\n"),
        POSTS + "\n,,,,,\n" + POSTS.splitlines()[0],
        "\n".join([POSTS.splitlines()[0], *POSTS.splitlines()[:0:-1]]),
    ],
)
def test_a_resaved_file_is_the_same_dataset(content):
    assert read(content).dataset.fingerprint == read(POSTS).dataset.fingerprint


def test_parquet_reads_like_csv_whatever_its_name():
    table = pd.read_csv(
        io.StringIO(POSTS), dtype={"rater": str}, keep_default_na=False, na_values="DATA_EXPIRED"
    )
    assert (
        read(table.to_parquet(), "a[1].parquet").dataset.fingerprint
        == read(POSTS).dataset.fingerprint
    )


def test_a_tsv_that_never_quotes_keeps_its_quotes():
    rows = 'item\trater\tlabel\ttext\n1\ta\t0\t"So\n2\ta\t1\tsad"\n'
    assert read(rows).dataset.items["text"].tolist() == ['"So', 'sad"']


def test_spellings_of_a_label_merge_and_are_reported():
    imported = read(HEADER + "a,x,1\na,y,1.0\na,z, 1 \nb,x,Yes\nb,y,yes \nb,z,Yes\n")
    assert sorted(imported.dataset.scale.labels) == ["1", "Yes"]
    assert sum("Merged" in warning for warning in imported.warnings) == 2


@pytest.mark.parametrize("typed", ["hate.", "\uff48\uff41\uff54\uff45"])
def test_a_full_stop_or_full_width_letters_make_no_new_label(typed):
    imported = read(HEADER + f"a,x,hate\na,y,{typed}\nb,x,ok\nb,y,hate\n")
    assert imported.dataset.votes().to_dict("list") == {"ok": [0, 1], "hate": [2, 1]}
    assert imported.warnings == [f'Merged "hate" and "{typed}" into the label "hate".']


def test_numbers_with_an_exponent_are_plain_numbers():
    rows = HEADER + "a,x,1.000000000000000000e+00\na,y,1\nb,x,2.5E-01\nb,y,1E+01\n"
    assert read(rows).dataset.scale.labels == ("0.25", "1", "10")


def test_none_is_a_label_where_it_names_a_class():
    assert "None" in read(HEADER + "a,x,None\na,y,Racism\n").dataset.scale.labels
    assert read(HEADER + "a,x,None\na,y,1\na,z,0\n").dataset.scale.labels == ("0", "1")


def test_duplicates_count_once_and_are_reported():
    imported = read(HEADER + "a,x,0\nb,x,1\nc,x,1\na,y,0\nb,y,1\nc,y,0\n" * 2)
    assert measure_agreement(imported.dataset).alpha.value == pytest.approx(0.444, abs=5e-4)
    assert "6 duplicate rows" in imported.warnings[0]
    assert imported.rows.groupby("outcome")["count"].sum().to_dict() == {"kept": 6, "merged": 6}


def test_conflicting_repeats_state_their_rule_and_ignore_row_order():
    rows = ["a,x,0", "a,x,1", "a,y,1", "a,y,0", "a,y,1", "b,x,0"]
    forward, backward = (read(HEADER + "\n".join(order)) for order in (rows, rows[::-1]))
    assert forward.dataset.fingerprint == backward.dataset.fingerprint
    assert forward.dataset.annotations["label"][1] == "1"
    assert "conflict for 2 of 2 pairs; the label given most often" in forward.warnings[0]


def test_a_trait_that_differs_between_rows_is_reported_not_picked():
    rows = "item,annotator,label,gender\na,x,0,f\nb,x,1,m\na,y,0,m\nb,y,0,m\n"
    imported = read(rows)
    assert imported.dataset.annotators["gender"].isna().tolist() == [True, False]
    assert '"gender" differs between the rows of 1 annotator ("x")' in imported.warnings[0]


def test_an_item_column_with_one_value_is_suspected():
    assert any("probably the wrong column" in w for w in read(HEADER + "a,x,0\na,y,1\n").warnings)


def test_an_annotator_file_is_joined_by_its_ids():
    people = "Participant id,Sex,Age\nx,Female,30\ny,CONSENT_REVOKED,41\nw,Male,52\n"
    imported = read(HEADER + "a,x,0\na,y,1\na,z,1\nb,x,1\n", people=people)
    assert imported.dataset.annotators.count().to_dict() == {"Sex": 1, "Age": 2}
    assert 'no row for 1 annotator ("z")' in imported.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1250"])
def test_a_named_code_page_applies_to_an_annotator_file_unless_that_is_unicode(encoding):
    rows = (HEADER + "a,x,ne\na,y,určitě\n").encode("cp1250")
    people = "annotator,town\nx,Plzeň\ny,Brno\n".encode(encoding)
    dataset = read(rows, people=people, encoding="cp1250").dataset
    assert dataset.annotators["town"].tolist() == ["Plzeň", "Brno"]


def test_an_order_is_proposed_but_never_assumed():
    rows = HEADER + "a,x,1.0\na,y,2.0\nb,x,5.0\n"
    assert read(rows).dataset.scale.kind == "nominal"
    assert "1,2,3,4,5" in read(rows).warnings[0]
    assert read(rows, order=tuple("12345")).dataset.scale == Scale("ordinal", tuple("12345"))
    assert read(rows, positive=("2.0", "5")).dataset.scale == Scale("binary", ("1", "2/5"))


def test_an_unobvious_positive_label_is_announced():
    rows = HEADER + "a,x,cat\na,y,dog\nb,x,dog\n"
    assert '"cat" is taken as the positive label' in read(rows).warnings[0]
    assert read(rows, positive=("Dog",)).dataset.scale.positive == "dog"


@pytest.mark.parametrize(
    ("content", "recipe", "message"),
    [
        ("", {}, "is empty"),
        (HEADER, {}, "header but no rows"),
        (bytes(range(256)) * 9, {}, "not text"),
        (b"PAR1 and then nothing", {}, "damaged Parquet"),
        (HEADER + 'a,x,"0\nb,x,1\n', {}, "quote on line 2"),
        (HEADER + "a,x,\n", {}, "holds no labels"),
        (POSTS, {"label": "lable"}, 'No column "lable" in posts.csv. Did you mean "label"'),
        (POSTS, {"positive": ("spam",)}, 'No label "spam"'),
        (POSTS, {"order": ("ok", "rude")}, 'leaves out "hate"'),
        (POSTS, {"item": "rater", "annotator": "rater"}, "a column each"),
        ("a,b,c\n1,2,3\n", {}, "Which column of posts.csv holds the annotator"),
    ],
)
def test_bad_input_names_its_cause(content, recipe, message):
    with pytest.raises(DissensusError, match=message):
        read(content, **recipe)
