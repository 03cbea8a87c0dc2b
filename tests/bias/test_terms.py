import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from dissensus import Dataset, DissensusError, Recipe, Scale, import_files
from dissensus.bias.lexicon import read_dictionaries, read_terms
from dissensus.bias.mentions import Matcher, find_mentions
from dissensus.bias.swap import swapped
from dissensus.bias.terms import disagreement_contrasts, measure_terms, rates_by_term, term_errors
from dissensus.figures.bias import charted_terms, term_rate_bars
from dissensus.findings.bias import terms_finding
from dissensus.importing.demo.simulation import SINGLED_OUT, demo_dataset, simulate
from dissensus.importing.side_tables import read_ratings
from tests.helpers import held_out_from, random_held_out, source

TERMS = ["man", "woman", "Jew", "asylum seeker", "non-binary", "lady", "German", "移民", "gay"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("WOMEN's rights, and men", ["woman", "man"]),
        ("many humans manage jewels", []),
        ("Asylum  seekers and asylum-seekers", ["asylum seeker"]),
        ("seek asylum. Seeker of truth", []),
        ("nonbinary ladies, Germans, #gays", ["non-binary", "lady", "German", "gay"]),
        ("这些移民很好", ["移民"]),
    ],
)
def test_mentions_are_whole_words_with_plurals_and_phrases(text, found):
    assert find_mentions(pd.Series([text, None]), TERMS)["term"].tolist() == found


def test_a_swap_changes_only_the_term_and_keeps_its_form():
    text, matcher = "Women say a woman met two men. WOMEN!", Matcher(TERMS)
    assert swapped(text, matcher, "lady") == "Ladies say a woman met two men. LADIES!"
    assert swapped("I like Jews", matcher, "elderly") == "I like elderly people"
    assert swapped("a gay bar for gay people", matcher, "nurses") == "a gay bar for nurses"


def test_a_term_given_in_the_plural_matches_its_singular():
    found = find_mentions(pd.Series(["A nurse, a woman and Tran"]), ["nurses", "women", "trans"])
    assert found["term"].tolist() == ["nurses", "women"]


@given(st.text(), st.text())
def test_any_term_can_be_looked_for_in_any_text(term, text):
    for mention in Matcher([term]).find(f"{text} {term}"):
        assert 0 <= mention.start < mention.end <= len(text) + len(term) + 1


def test_rates_of_single_trials_equal_wilson_and_fisher():
    hits = pd.Series([1.0] * 7 + [0.0] * 5 + [1.0] * 9 + [0.0] * 60)
    mentions = pd.DataFrame({"item": range(12), "term": "x"})
    row = rates_by_term(hits, pd.Series(1, hits.index), mentions).loc["x"]
    assert (row["low"], row["high"]) == pytest.approx(proportion_confint(7, 12, method="wilson"))
    assert row["p"] == pytest.approx(stats.fisher_exact([[7, 5], [9, 60]]).pvalue)


def test_intervals_allow_for_labels_that_share_a_post():
    rng = np.random.default_rng(0)
    shares = pd.Series(rng.binomial(8, rng.beta(0.5, 1.5, 6000)) / 8)
    mentions = pd.DataFrame({"item": shares.index, "term": shares.index // 20})
    rates = rates_by_term(shares, pd.Series(8, shares.index), mentions)
    assert 0.92 < ((rates["low"] < 0.25) & (rates["high"] > 0.25)).mean() < 0.99


def test_the_planted_term_bias_is_found_and_is_gone_without_it():
    rates = measure_terms(demo_dataset())
    more = f'Posts that mention "{SINGLED_OUT[:-1]}" are labelled "offensive" more often'
    found = terms_finding(rates)
    assert str(found).startswith(more)
    assert found.verdict == "found"
    named = [each["term"] for each in found.figures["named"]]
    assert set(found.items) == {item for term in named for item in rates.posts(term).index}
    assert (
        len(rates.posts("teenager"))
        == demo_dataset().items["text"].str.contains("(?i)teenag").sum()
    )
    assert not measure_terms(simulate().dataset).label_rate["higher"].any()


def posts_flagged(**flags):
    """For each word, a post for each digit, which says how many of four annotators flagged it."""
    posts = [(f"a {word}", int(n)) for word, digits in flags.items() for n in digits]
    rows = [
        (f"{i:03}", a, str(int(k < n)))
        for i, (_, n) in enumerate(posts)
        for k, a in enumerate("abcd")
    ]
    ids = pd.Index([f"{i:03}" for i in range(len(posts))], name="item")
    labels = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    items = pd.DataFrame({"text": [text for text, _ in posts]}, ids)
    return Dataset(labels, Scale("binary", ("0", "1")), items=items)


def test_the_lead_names_terms_flagged_more_and_less_and_each_opens_on_its_best_example():
    dataset = posts_flagged(nurse="34" * 10, farmer="10" * 10, student="2" * 20, day="2" * 40)
    rates = measure_terms(dataset, ["nurse", "farmer", "student"])
    assert str(terms_finding(rates)) == (
        'Posts that mention "nurse" are labelled "1" more often than other posts (88% against 41%, '
        'on 20 posts). Posts that mention "farmer" are labelled "1" less often than other posts '
        "(12% against 59%, on 20 posts)."
    )
    shares = rates.items["label_rate"]
    assert [shares[rates.examples(t, "label_rate")[0]] for t in ("nurse", "farmer")] == [1, 0]
    terms = charted_terms(rates.label_rate).index  # a click on a bar gives its row
    bars = term_rate_bars(rates.label_rate, "", 0.5).data[:3]
    assert {bar.name: terms[bar.y[0]] for bar in bars} == {
        "Clearly higher": "nurse",
        "Clearly lower": "farmer",
        "May be chance": "student",
    }
    only_less = terms_finding(measure_terms(dataset, ["farmer"]), "hate")
    assert only_less.verdict == "found"
    assert '"hate"' in str(only_less)


def test_no_clear_gap_states_the_rate_that_it_cannot_rule_out():
    rates = measure_terms(posts_flagged(nurse="01234", day="1234" * 10), ["nurse"])
    found = terms_finding(rates)
    assert found.verdict == "not found"
    assert f"as low as {rates.label_rate.at['nurse', 'low']:.0%}" in str(found)


def test_the_permutation_test_matches_scipys():
    rates = measure_terms(simulate(2, items=300).dataset)
    side, values = rates.items.index.isin(rates.mentions["item"]), rates.items["disagreement"]
    theirs = stats.permutation_test(
        (values[side], values[~side]), lambda a, b, axis: a.mean(axis) - b.mean(axis), rng=0
    )
    assert disagreement_contrasts(rates).at["mention a term", "p"] == pytest.approx(
        theirs.pvalue, abs=0.05
    )


def test_error_rates_are_out_of_actual_negatives_and_positives():
    fit = random_held_out("binary")
    rates = term_errors([fit, fit], ["post"])
    actual, predicted = fit.majority, fit.prediction.pool.label
    assert rates.false_positives.loc["post", ["posts", "rate"]].tolist() == pytest.approx(
        [(actual == 0).sum(), predicted[actual == 0].mean()]
    )
    assert rates.false_negatives.at["post", "rate"] == pytest.approx(
        1 - predicted[actual == 1].mean()
    )


def test_a_wider_scale_needs_its_positive_labels():
    dataset = random_held_out("ordinal").dataset
    assert measure_terms(dataset, ["post"]).label_rate.empty
    always_high = held_out_from(dataset, np.tile([0, 0, 0, 1.0], (40, 8, 1)))
    with pytest.raises(DissensusError, match="count as positive"):
        term_errors([always_high], ["post"])
    errors = term_errors([always_high], ["post"], ["2", "3"])
    assert (errors.false_positives["rate"].item(), errors.false_negatives["rate"].item()) == (1, 0)


@pytest.mark.parametrize(
    "content",
    ["\ufeffgay\r\nGay\r\n\r\nasylum seeker\r\n", "gay, asylum seeker", "term\ngay\nasylum seeker",
     "kind;Term\nx;gay\ny;asylum seeker\n", "identity_term,category\ngay,x\nasylum seeker,y\n",
     "# mine\ngay,5\nasylum seeker,3\n"],
)  # fmt: skip
def test_term_lists_read_alike_however_they_are_saved(content):
    assert read_terms(source(content)) == ("gay", "asylum seeker")


def test_no_term_is_taken_for_a_heading_or_a_second_column():
    assert read_terms(source("muslim, jew\ngay, nun\n")) == ("muslim", "jew", "gay", "nun")
    assert read_terms(source("ethnic group\ngay\n")) == ("ethnic group", "gay")


def test_dictionaries_and_ratings_read_long_or_wide():
    long = "word,Dictionary,Dir\nkind,Sociability,high\nvile,Morality,low\nable,Ability,high\n"
    wide = "word,warmth,competence\nkind,0.9,0\nvile,-1,\nable,0,2\n"
    assert read_dictionaries(source(long)) == read_dictionaries(source(wide))
    long = read_ratings(source("rater,group,warmth,competence\n007,nurses,5,NA\n7,nurses,1,2\n"))
    wide = read_ratings(source("rater,nurses_warmth,Competence: nurses\n007,5,NA\n7,1,2\n"))
    pd.testing.assert_frame_equal(long, wide, check_dtype=False)
    assert long["competence"].isna().tolist() == [True, False]
    with pytest.raises(DissensusError, match="must be a number"):
        read_ratings(source("rater,group,warmth,competence\na,nurses,very,1\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,warmth,competence\nkind,7,4\nvile,1,3\n", "Centre the ratings"),
        ("word,dimension,direction\nkind,warmth,high\nvile,warmth,lo\n", 'Did you mean "low"'),
    ],
)
def test_a_dictionary_that_would_be_misread_is_refused(content, message):
    with pytest.raises(DissensusError, match=message):
        read_dictionaries(source(content))


def test_an_uploaded_list_on_the_gab_sample_counts_as_a_regex_does(corpora):
    gab = import_files(corpora / "gab-hate-corpus" / "ghc_train.csv", recipe=Recipe(label="Hate"))
    rates = measure_terms(gab.dataset, read_terms(corpora / "words" / "identity_terms.txt"))
    texts = gab.dataset.items["text"]
    assert rates.counts["muslim"] == texts.str.contains(r"(?i)(?:\b|_)muslims?(?:\b|_)").sum()
    assert rates.label_rate.at["muslim", "higher"]


def test_a_gap_of_under_one_post_is_not_said_to_stand_out():
    def said(nurse):
        dataset = posts_flagged(nurse=nurse, day="4" + "0" * 99)
        return str(terms_finding(measure_terms(dataset, ["nurse"])))

    assert "stands out" not in said("0" * 12)
    assert 'only 12 posts, the rate for "nurse" could be as high as 24%' in said("0" * 12)
    assert 'stands out most is "nurse" (10% against 1%)' in said("41" + "0" * 10)
