import pytest

from dissensus import Settings
from dissensus.evaluation.held_out import predict_held_out
from dissensus.evaluation.splits import split_items
from dissensus.models.training import Training


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("embeddings")


@pytest.fixture(scope="module")
def fit(tiny_encoder, cache, tmp_path_factory):
    """Trains a model without a workspace, and gives it with its held-out predictions."""

    def fit(dataset, model, **settings):
        split = split_items(dataset)
        chosen = Settings(
            model=model,
            **{"encoder": tiny_encoder, "clusters": 4, "trait": "targeted online"} | settings,
        )
        folder = tmp_path_factory.mktemp("model")
        model = Training(split.train, split.validation, chosen, folder, cache=cache).run()
        return model, predict_held_out(model.load(), split.held_out, model.card.thresholds)

    return fit
