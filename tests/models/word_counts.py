"""A model in plain scikit-learn, to show that one needs nothing of torch or of the encoder."""

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB

from dissensus.data.files import read_tensors, write_tensors
from dissensus.models.voters import Voters

WORDS = HashingVectorizer(n_features=1024, alternate_sign=False, norm=None, binary=True)


class WordCounts:
    """Naive Bayes for each annotator."""

    def __init__(self, scale, voters, weights):
        self.scale, self.voters, self.weights = scale, voters, weights

    def probabilities(self, posts):
        words = WORDS.transform(posts["text"]).toarray()
        evidence = np.einsum("pw,vlw->pvl", words, self.weights["words"])
        return softmax(evidence + self.weights["prior"], axis=-1)

    @classmethod
    def fit(cls, training):
        train, voters = training.train, Voters.of_annotators(training.train)
        words, (item, voter, label) = WORDS.transform(train.items["text"]), voters.targets(train)
        fits = [
            MultinomialNB(alpha=0.1).partial_fit(
                words[item[own]], label[own], range(len(train.scale))
            )
            for own in (voter == number for number in range(len(voters)))
        ]
        weights = {
            "words": np.array([fit.feature_log_prob_ for fit in fits]),
            "prior": np.array([fit.class_log_prior_ for fit in fits]),
        }
        write_tensors(training.folder / "weights.safetensors", weights)
        return training.card_for(cls(train.scale, voters, weights))

    @classmethod
    def load(cls, stored):
        weights = read_tensors(stored.folder / "weights.safetensors")
        return cls(stored.card.scale, stored.card.voters, weights)
