"""Running an outside classifier on a dataset's posts, and storing it as a judge."""

import pandas as pd

from dissensus.data import Dataset
from dissensus.data.judge import Judge
from dissensus.models.progress import Progress, Step
from dissensus.workspace.run_spec import JudgeSpec


def classify(name: str, spec: JudgeSpec, dataset: Dataset, progress: Progress) -> Judge:
    """Its answer for each item that has a text."""
    from dissensus.models.neural.classifying import LoadedClassifier  # needs torch

    classifier, scale, texts = spec.classifier, dataset.scale, dataset.items["text"].dropna()
    assert classifier, "any other judge is stored without a job"
    progress(Step("Loading the classifier"))
    loaded = LoadedClassifier(classifier.model)
    answers = classifier.answers(loaded.outputs(texts.tolist(), progress), scale)
    return Judge(
        name,
        classifier.kind,
        scale,
        pd.DataFrame(answers, texts.index, classifier.columns(scale)),
        threshold=spec.threshold,
        trained_on_items=spec.trained_on_items,
        margin=spec.margin,
        cut=loaded.count_cut(texts.tolist()),
    )
