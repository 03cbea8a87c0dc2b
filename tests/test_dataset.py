import numpy as np
import pandas as pd
import pytest

from dissensus import Dataset, DissensusError, Scale, Selection
from dissensus.data.traits import as_groups
from tests.helpers import from_rows, random_dataset

YES_NO = Scale("binary", ("no", "yes"))


def table(*rows):
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])


def test_row_order_changes_nothing():
    dataset = random_dataset(0)
    shuffled = dataset.replace(annotations=dataset.annotations.sample(frac=1, random_state=1))
    assert shuffled.fingerprint == dataset.fingerprint
    assert random_dataset(1).fingerprint != dataset.fingerprint


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        (
            table(("1", "a", "yes"), ("1", "a", "no")),
            'Annotator "a" labels item "1" more than once',
        ),
        (table(("1", "a", "maybe")), 'lacks "maybe"'),
        (table(("1", None, "yes")), "annotator is missing"),
        (table(("1", "a", "yes")).rename(columns={"label": "lable"}), 'Did you mean "lable"'),
    ],
)
def test_a_broken_contract_is_named(annotations, message):
    with pytest.raises(DissensusError, match=message):
        Dataset(annotations, YES_NO)


def test_an_unlabelled_item_stays_only_with_an_aggregated_label():
    items = pd.DataFrame({"item": ["1", "2", "3"], "label": [None, "yes", None]})
    assert list(Dataset(table(("1", "a", "no")), YES_NO, items=items).items.index) == ["1", "2"]


def test_binarising_keeps_the_original_labels():
    binary = from_rows("1,2,3 / 3,3,1", order="1,2,3").binarised(["2", "3"])
    assert binary.scale == Scale("binary", ("1", "2/3"))
    assert binary.votes().to_numpy().tolist() == [[1, 1], [0, 2], [1, 1]]
    assert binary.annotations["original_label"].tolist() == list("132331")


def test_variance_of_binary_votes_is_the_thesis_formula():
    assert YES_NO.variance(np.array([3, 2]) / 5) == pytest.approx(3 * 2 / 5**2)


def test_variance_of_ordinal_votes_is_that_of_their_positions():
    scale = Scale("ordinal", ("1", "2", "5"))
    assert scale.variance(np.array([1, 2, 1]) / 4) == pytest.approx(np.var([0, 0.25, 0.25, 1]))


def test_numbers_are_binned_and_named_by_what_they_hold():
    groups = as_groups(pd.Series([*range(20, 36), np.nan]))
    assert groups.value_counts(sort=False).to_dict() == dict.fromkeys(
        ["20–23", "24–27", "28–31", "32–35"], 4
    )
    assert list(as_groups(pd.Series([3.0, 1.0, 1.0, 2.5])).cat.categories) == ["1", "2.5", "3"]
    assert as_groups(pd.Series([np.nan, np.nan])).isna().all()


def test_a_filter_takes_one_value_or_any_collection_of_them():
    listed = Selection(where={"round": ["12"]}, exclude=["ann"])
    assert Selection(where={"round": "12"}, exclude="ann") == listed
    assert Selection(where={"round": [12]}, exclude=pd.Index(["ann"])) == listed
