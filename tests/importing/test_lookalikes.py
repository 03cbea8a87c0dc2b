"""Files that are easily taken for something else."""

import pandas as pd
import pytest

from dissensus import DissensusError, Question, Recipe, Scale, import_files
from dissensus.importing.demo.simulation import demo_dataset
from dissensus.importing.guesses import columns
from tests.helpers import long_table, read, source
from tests.importing.writers import as_json, csv

HEADER = "item,annotator,label\n"
POSTS = [f"the post that has number {number} in it" for number in range(20)]


def size(imported):
    dataset = imported.dataset
    return len(dataset.items), len(dataset.annotators), len(dataset.annotations)


def warned(imported, words):
    return any(words in warning for warning in imported.warnings)


def labels_by_task(imported):
    return {task.task: "".join(task.annotations["label"]) for task in imported.tasks}


def test_totals_under_a_table_are_not_items():
    imported = read("id,Jo,Al\n1,0,1\n2,1,1\n3,1,0\n\nTotal,2,2\nMean,0.67,0.67\n")
    assert size(imported) == (3, 2, 6)
    assert ["dropped", "summary row", 2, "rows"] in imported.rows.to_numpy().tolist()
    assert size(read("item,Jo,Al\nkind,0,1\nnice,1,0\nmean,1,1\n")) == (3, 2, 6)


def test_a_title_of_several_cells_is_not_the_header():
    assert size(read("Study,Hate,v2\n\nitem,rater,label,age\n1,a,0,30\n1,b,1,40\n")) == (1, 2, 2)


def with_text(text, encoding):
    rows = "".join(f"{n};{who};{n % 2};{text} {n}\n" for n in range(40) for who in ("Maria", "Jo"))
    return f"id;rater;label;text\n{rows}".encode(encoding)


@pytest.mark.slow
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("text", ["a café nearby", "Schöne Grüße", "that’s “great” – £5"])
def test_unicode_and_windows_1252_are_detected(text, encoding):
    imported = read(with_text(text, encoding))
    assert imported.dataset.items["text"]["0"] == f"{text} 0"
    assert warned(imported, "CP1252") == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Мне совсем не понравился этот фильм. Спасибо, какой прекрасный день", "cp1251"),
        ("Αυτό είναι ένα πολύ κακό παράδειγμα", "cp1253"),
        ("この映画は本当につまらなかった", "cp932"),
    ],
)
def test_a_code_page_is_recognised_and_named(text, encoding):
    imported = read(with_text(text, encoding))
    assert imported.dataset.items["text"]["0"] == f"{text} 0"
    assert warned(imported, f"read as {encoding.upper()}")


def test_a_few_cyrillic_words_can_pass_for_greek_and_are_then_named():
    text = "Это очень плохой пример"
    content, people = (
        with_text(text, "cp1251"),
        f"rater,motto\nMaria,{text}\nJo,no\n".encode("cp1251"),
    )
    assert warned(read(content), "read as CP125")
    dataset = read(content, people=people, encoding="cp1251").dataset
    assert dataset.items["text"]["0"] == f"{text} 0"
    assert dataset.annotators["motto"]["Maria"] == text


def test_a_code_page_that_passes_for_windows_1252_is_warned_of_and_can_be_named():
    content = with_text("a long day in Plzeň", "cp1250")
    assert warned(read(content), "read as CP1252")
    assert read(content, encoding="cp1250").dataset.items["text"]["0"] == "a long day in Plzeň 0"


def test_the_code_page_of_a_json_file_is_named_too():
    content = '[{"id": 1, "rater": "José", "label": 0}, {"id": 1, "rater": "Jo", "label": 1}]'
    assert warned(read(content.encode("cp1252")), "read as CP1252")


def test_json_keyed_by_item_keeps_annotators_that_the_first_item_lacks():
    items = {"p": {"0": "a", "1": "b"}, "q": {"0": "a", "1": "a", "2": "b"}}
    assert size(import_files(as_json(items), recipe=Recipe(layout="wide"))) == (2, 3, 5)


def test_what_is_worked_out_from_the_labels_is_not_an_annotator():
    imported = read("id,Jo,Al,Agree?,is_reply\n1,0,1,0,1\n2,1,1,1,0\n3,0,0,1,0\n")
    assert list(imported.dataset.annotators.index) == ["Al", "Jo"]
    assert warned(imported, '"Agree?" and "is_reply"')


def test_a_name_among_numbered_raters_is_a_question():
    with pytest.raises(Question) as asked:
        read("id,rater1,rater2,Maria\n1,0,1,1\n2,1,1,0\n")
    assert (asked.value.field, asked.value.options) == ("columns", ["rater1", "rater2", "Maria"])


def test_the_author_of_a_post_is_not_its_annotator():
    imported = read("id,user,Jo,Al\n1,u,0,1\n2,u,1,1\n3,v,1,0\n4,v,0,0\n")
    assert list(imported.dataset.annotators.index) == ["Al", "Jo"]


@pytest.mark.parametrize(
    "header",
    [
        "id,Al_hate,Al_irony,Jo_hate,Jo_irony",
        "id,hate (Al),irony (Al),hate (Jo),irony (Jo)",
        ",Al,,Jo,\nid,hate,irony,hate,irony",
    ],
)
def test_headings_can_cross_people_with_tasks(header):
    imported = read(f"{header}\n1,0,1,1,1\n2,0,0,0,1\n")
    assert list(imported.dataset.annotators.index) == ["Al", "Jo"]
    assert labels_by_task(imported) == {"hate": "0100", "irony": "1101"}
    assert not warned(imported, "no label")


def test_wide_batches_without_ids_share_no_items():
    files = [source("rater1,rater2\n0,1\n1,1\n", name) for name in ("b1.csv", "b2.csv")]
    assert size(import_files(*files)) == (4, 2, 8)


@pytest.mark.parametrize(
    ("about", "items"),
    [
        ("Are you a parent?", ["Rude? [a b]", "Rude? [c d]", "Rude? [e f]"]),
        ("Q1", ["Q2_1", "Q2_2", "Q2_3"]),
        ("How often do you post?", ["what a final that was", "the race is on now", POSTS[0]]),
    ],
)
def test_a_survey_tells_items_from_questions_about_the_respondent(about, items):
    rows = [["a", 0, 0, 1, 1], ["b", 1, 1, 0, 1], ["c", 1, 0, 0, 0]]
    imported = import_files(csv(pd.DataFrame(rows, columns=["respondent", about, *items])))
    assert sorted(imported.dataset.items.index) == sorted(items)
    assert list(imported.dataset.traits) == [about]


def test_a_hit_can_hold_several_items():
    imported = read(
        "HITId,WorkerId,Input.text1,Input.text2,Answer.rude1,Answer.rude2\n"
        "h,a,first,second,0,1\nh,b,first,second,0,0\n"
    )
    assert imported.dataset.items["text"].tolist() == ["first", "second"]
    assert labels_by_task(imported) == {"rude": "0010"}


@pytest.mark.parametrize(
    ("header", "role", "column"),
    [
        ("item,annotator,toxic,score", "label", "toxic"),
        ("item,participant,response,score (file)", "label", "response"),
        ("item,coded_by,label,user_id", "annotator", "coded_by"),
    ],
)
def test_a_vague_name_does_not_outweigh_the_values(header, role, column):
    recipe = read(f"{header}\n1,a,0,7\n1,b,1,7\n2,a,1,9\n2,b,1,9\n").recipe
    assert recipe.columns_for([role]) == [column]


def test_another_column_that_could_be_the_label_is_mentioned():
    imported = read("item,annotator,label,hate\n1,a,0,1\n1,b,1,0\n2,a,1,0\n2,b,1,1\n")
    assert warned(imported, 'also differ on "hate"')


def test_the_odd_comment_is_not_the_text():
    rows = "item,annotator,label,comment\n1,a,0,not sure\n1,b,1,\n2,a,1,\n2,b,1,\n3,a,0,\n"
    assert not read(rows).dataset.has_text


def test_rounded_ids_do_not_merge_different_texts():
    table = pd.DataFrame({"id": "1.2E+18", "text": POSTS * 2, "rater": [*"a" * 20, *"b" * 20]})
    assert size(import_files(csv(table.assign(label=[0, 1] * 20)))) == (20, 2, 40)


def test_a_large_file_sorted_by_annotator_is_guessed_from_whole_items(monkeypatch):
    monkeypatch.setattr(columns, "MOST_ROWS_TO_GUESS_FROM", 20)
    rows = [f"{n},{who},{n % (2 + i) % 2}" for i, who in enumerate("ab") for n in range(30)]
    assert size(read("id,rater,rude\n" + "\n".join(rows))) == (30, 2, 60)


@pytest.mark.parametrize("rows", ["1,Jo,0\n2,jo,1\n", "1,a,0\n1.0,b,1\n"])
def test_ids_that_are_nearly_the_same_are_reported(rows):
    assert warned(read(HEADER + rows), "differ only in case or spelling")


def test_minus_99_is_missing_unless_the_scale_is_negative():
    assert read(HEADER + "a,x,1\na,y,-99\nb,x,2\n").missing == {"label": ["-99"]}
    assert read(HEADER + "a,x,1\na,y,-99\nb,x,-2\n").missing == {}
    assert read(HEADER + "a,x,1.00\na,y,-99.00\nb,x,2.00\n").missing == {"label": ["-99.00"]}


def test_profiles_are_not_joined_on_ages_that_match_by_chance():
    rows = "".join(f"1,{who},{who % 2}\n" for who in range(20, 24))
    people = "annotator,age\nAnn20,21\nAnn21,20\nAnn22,50\nAnn23,60\n"
    assert read(HEADER + rows, people=people).dataset.annotators["age"].tolist() == [21, 20, 50, 60]


def test_a_file_taken_for_a_side_file_is_named():
    files = [source("id,label\n1,0\n2,1\n", name) for name in ("al.csv", "jo.csv")]
    imported = import_files(*files, source("id,rude?\n1,0\n2,0\n", "cy.csv"))
    assert warned(imported, 'cy.csv is taken to describe the items, with "rude?"')


def test_a_mapping_pins_the_scale():
    recipe = read(HEADER + "a,x,hate\na,y,ok\n").recipe
    quiet = import_files(source(HEADER + "a,x,ok\na,y,ok\n"), recipe=recipe)
    assert quiet.dataset.scale == Scale("binary", ("ok", "hate"))
    with pytest.raises(DissensusError, match='leaves out "Hateful"'):
        import_files(source(HEADER + "a,x,hate\na,y,ok\nb,x,Hateful\n"), recipe=recipe)
    recipe = read(HEADER + "a,x,1\na,y,3\nb,x,5\n", ordinal=True).recipe
    assert recipe.order == tuple("12345")


def test_a_mapping_from_split_files_replays_on_one_file():
    files = [source(f"{HEADER}{name},x,0\n{name},y,1\n", name) for name in ("train", "test")]
    assert size(import_files(files[0], recipe=import_files(*files).recipe)) == (1, 2, 2)


def test_nothing_beside_a_pseudonym_names_the_person():
    rows = [
        f"{item},{who},{item % 2},{['alice', 'bruno'][item % 2]},login-{who},{9001 + n},{30 + n}"
        for item in range(4)
        for n, who in enumerate(["alice", "bruno", "carol"])
    ]
    content = "item,annotator,label,assigned_to,login,staff no,age\n" + "\n".join(rows)
    dataset = read(content, pseudonym_key="secret").dataset
    assert list(dataset.traits) == ["age"]
    assert "alice" not in long_table(dataset).to_csv() + dataset.items.to_csv()


def test_conflicts_in_a_later_task_are_reported():
    rows = "item,annotator,hate,irony\n1,a,0,0\n1,a,0,1\n1,b,1,1\n"
    assert warned(read(rows, label=["hate", "irony"]), 'repeats conflict under "irony"')


def test_keeping_one_language_still_asks_about_rounds():
    rows = "".join(
        f"{n},{w},{n % 2},{r},{'de'[n % 2]}\n" for n in range(4) for w in "ab" for r in (1, 2)
    )
    with pytest.raises(Question, match='"round"'):
        read(f"item,annotator,label,round,lang\n{rows}", keep={"lang": "e"})


def test_choices_merge_their_spellings_and_can_be_renamed_or_abstain():
    rows = HEADER + "1,x,Hate;Spam\n1,y,spam;Hate\n2,x,hate\n2,y,Spam\n3,x,unclear\n"
    imported = read(rows, rename={"spam": "Ads"}, abstain="unclear")
    assert labels_by_task(imported) == {"Hate": "yesyesyesno", "Ads": "yesyesnoyes"}
    assert len(imported.dataset.abstentions) == 1
    assert not warned(imported, "No label here")


def test_curly_quotes_in_a_windows_file_do_not_pass_for_korean():
    posts = demo_dataset().items["text"].str.replace("'", "’").head(600).reset_index()
    content = posts.assign(annotator="a", label=[0, 1] * 300).to_csv(index=False).encode("cp1252")
    assert set(read(content).dataset.items["text"]) == set(posts["text"])


@pytest.mark.parametrize("post", ["Bino 👩‍🔧 ✅", "Baë Götü-Teçlürü", "tak, żółć"])
def test_one_odd_post_does_not_hide_that_a_file_is_utf_8(post):
    rows = pd.DataFrame({"text": [post, *POSTS] * 2, "rater": [*"a" * 21, *"b" * 21], "label": 1})
    assert post in set(import_files(csv(rows)).dataset.items["text"])
