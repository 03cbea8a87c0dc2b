import numpy as np
import pytest

from dissensus import Dataset, DissensusError, Scale, Splitting, majority_labels
from dissensus.evaluation.metrics import score
from dissensus.evaluation.splits import splits_of


@pytest.mark.slow
def test_folds_are_stratified_cover_every_item_and_change_with_the_repeat(small):
    splits = list(splits_of(small, Splitting("k-fold", folds=4, repeats=2)))
    tested = [split.held_out.items for split in splits]
    assert sorted(item for items in tested[:4] for item in items.index) == list(small.items.index)
    assert not tested[0].index.equals(tested[4].index)
    for split in splits:
        assert not set(split.learnt.items["text"]) & set(split.held_out.items["text"])
        share = (majority_labels(split.held_out) == "offensive").mean()
        assert share == pytest.approx((majority_labels(small) == "offensive").mean(), abs=0.04)


@pytest.mark.slow
def test_a_k_fold_run_reports_the_mean_and_predicts_every_item(train, small):
    run = train("majority", splitting=Splitting("k-fold", folds=2, repeats=2))
    each = [score(fit.held_out()).individual_f1 for fit in run.fits()]
    assert run.evaluate().individual_f1 == pytest.approx(np.mean(each))
    assert (run.evaluate().items, run.evaluate().annotations) == (400, 4000)
    assert run.held_out().dataset.annotations.equals(small.annotations)
    assert [fit.card().settings.seed for fit in run.fits()] == [0, 0, 1, 1]


@pytest.mark.slow
def test_unseen_annotators_are_never_trained_on_and_alone_are_scored(train):
    run = train(splitting=Splitting("annotators"))
    held_out = run.held_out()
    assert len(held_out.unseen) == 4
    assert not set(held_out.unseen) & {*run.card().voters.names, *run.fits()[0].label_shares().own}
    theirs = held_out.dataset.annotations["annotator"].isin(held_out.unseen)
    assert run.evaluate().annotations == theirs.sum() < len(theirs)


@pytest.mark.slow
def test_another_dataset_needs_its_labels_mapped_and_may_be_aggregated(train):
    run = train()
    own = run.held_out().dataset
    label = majority_labels(own).map({"fine": "clean", "offensive": "toxic"})
    items = own.items.assign(
        label=label.mask((label == "toxic") & (label.index < "post-2"), "vile")
    )
    other = Dataset(own.annotations[:0], Scale("nominal", ("clean", "toxic", "vile")), items=items)
    with pytest.raises(DissensusError, match="Say which is which"):
        run.evaluate(other)
    scores = run.evaluate(
        other, labels={"clean": "fine", "toxic": "offensive", "vile": "offensive"}
    )
    assert scores.majority_f1 == run.evaluate().majority_f1
    assert np.isnan(scores.individual_f1)

    upside_down = own.replace(scale=Scale("binary", ("offensive", "fine")))
    with pytest.raises(DissensusError, match="which label is which"):
        run.evaluate(upside_down)
    unseen = run.evaluate(own.replace(annotators=None), new_annotators=True)
    assert unseen.individual_error > run.evaluate(own).individual_error + 0.03


def test_folds_are_never_ignored():
    assert Splitting("k-fold") == Splitting("k-fold", folds=5)
    with pytest.raises(DissensusError, match='Folds are for the method "k-fold"'):
        Splitting(folds=5)
