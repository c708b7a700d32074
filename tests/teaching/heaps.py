"""Unlabelled texts in a few topics, with embeddings that an encoder also gives for new texts."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

TOPICS = {
    "card": "lost card stolen",
    "rate": "exchange rate euro",
    "pin": "blocked pin code",
    "fee": "extra fee charged",
}
FILLERS = [f"{one}{other}" for one in "bcdfghk" for other in ("a", "ew", "ix", "oz", "um")]
COUNTER = CountVectorizer().fit([*TOPICS.values(), *FILLERS, "please my"])
WEIGHTS = np.random.default_rng(0).normal(size=(len(COUNTER.vocabulary_), 24))
WEIGHTS[[COUNTER.vocabulary_[word] for word in FILLERS]] *= 0.3


def encode(texts):
    vectors = COUNTER.transform(texts) @ WEIGHTS
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def heap(count=400, seed=0):
    """Texts, and the topic that each was drawn from."""
    random = np.random.default_rng(seed)
    truth = random.choice(list(TOPICS), count)
    return [f"please my {TOPICS[each]} {' '.join(random.choice(FILLERS, 5))}" for each in truth], truth
