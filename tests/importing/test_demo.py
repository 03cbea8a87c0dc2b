import pytest

from dissensus import compare_groups, measure_agreement
from dissensus.importing.demo.simulation import (
    CAMPS,
    CARELESS,
    PLANTED_TRAITS,
    demo_dataset,
    simulate,
)


def test_the_demo_is_seeded_varied_and_marked_as_simulated():
    demo = demo_dataset()
    assert simulate().dataset.fingerprint == simulate().dataset.fingerprint
    assert simulate().dataset.fingerprint != simulate(1).dataset.fingerprint
    assert demo.describe() == "18,000 simulated labels from 60 simulated annotators on 1,500 items"
    assert demo.fingerprint == "8816a822383eaeaa2b25", "stored runs know the demo by this"
    assert demo.items["text"].is_unique
    workload = demo.annotations["annotator"].value_counts()
    assert workload.max() > 3 * workload.min()


def test_each_camp_flags_its_own_concerns_and_the_careless_flag_anything():
    simulation = simulate()
    rows = simulation.dataset.annotations.join(simulation.dataset.items["kind"], on="item")
    rows = rows.join(simulation.camps, on="annotator")
    rates = (rows["label"] == "offensive").groupby([rows["camp"], rows["kind"]]).mean()
    for name, camp in CAMPS.items():
        assert set(rates[name][rates[name] > 0.5].index) == {"insult", *camp.concerns}
    assert rates[CARELESS].to_numpy() == pytest.approx(0.35, abs=0.12)


def test_the_majority_leaves_out_those_who_were_targeted():
    demo = demo_dataset()
    groups = compare_groups(measure_agreement(demo).kappa, demo.groups(PLANTED_TRAITS[1]))
    assert groups.p < 0.01
    assert groups.groups["mean_kappa"].idxmin() == "yes"
