"""Several opinions of each row's class as one.

The pool is logarithmic: a weighted sum of log-probabilities. Its weights are fitted by the likelihood of the labels,
as in stacking, under the assumption that some share of them was drawn at random.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from .._arrays import Array

# A label looks wrong when the other classes are, on average, e to this power times as likely. With one label in
# twenty wrong, odds of 19 would be even; the rest is a margin, since no opinion is quite as sure as it says.
_DOUBTED = 4
_MOST_WEIGHT, _MOST_NOISE = 10, 0.5


def log_chances(chances: Array, least: float = 0.0) -> Array:
    """Log-probabilities, with a floor, so that no opinion can rule a class out."""
    return np.log(chances.clip(0) + np.float32(max(least, 0.01 / chances.shape[1])))


def odds_against(logits: Array, codes: Array) -> tuple[Array, Array]:
    """The log-odds against each label, and the likeliest other class. `logits` is overwritten."""
    rows = np.arange(len(codes))
    own, logits[rows, codes] = logits[rows, codes], -np.inf
    rivals = logits.argmax(axis=1)
    best = logits[rows, rivals]
    return best - own + np.log(np.exp(logits - best[:, None]) @ np.ones(logits.shape[1], logits.dtype)), rivals


@dataclass(frozen=True)
class OpinionPool:
    weights: Array  # one for each opinion

    @classmethod
    def fitted(cls, opinions: Array, codes: Array, shares: Array | None = None) -> "OpinionPool":
        """For (opinions, rows, classes) log-probabilities. With `shares`, only the weights' total is fitted."""
        count, _, classes = opinions.shape
        if shares is not None:
            whole = cls.fitted(np.tensordot(shares, opinions, 1)[None], codes)
            return cls((whole.weights * shares).astype(np.float32))
        rows, opinions = np.arange(len(codes)), opinions.astype(np.float64)

        def loss(values: Array) -> tuple[float, Array]:
            chances, noise = special.softmax(np.tensordot(values[:-1], opinions, 1), axis=1), values[-1]
            own = chances[rows, codes]
            likelihood = (1 - noise) * own + noise / classes
            leads = opinions[:, rows, codes] - np.einsum("orc,rc->or", opinions, chances)
            slopes = np.vstack([(1 - noise) * own * leads, 1 / classes - own]) / likelihood
            return -np.log(likelihood).mean(), -slopes.mean(axis=1)

        bounds = [(1e-3, _MOST_WEIGHT)] * count + [(1e-6, _MOST_NOISE)]
        start, options = [1 / count] * count + [0.05], {"ftol": 1e-12, "gtol": 1e-8}  # clear cases lie on a plateau
        best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        return cls(best[:-1].astype(np.float32))

    def doubts(self, opinions: Array, codes: Array) -> tuple[Array, Array]:
        """The log-odds against each label, such that it looks wrong above zero; and the likeliest other class."""
        odds, rivals = odds_against(np.tensordot(self.weights, opinions, 1), codes)
        return odds - np.float32(_DOUBTED + np.log(opinions.shape[2] - 1)), rivals
