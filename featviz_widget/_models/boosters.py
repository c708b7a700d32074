"""XGBoost, LightGBM and CatBoost: their margins and leaves, and their native boosters as estimators."""

import json
import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from scipy import sparse, special

from .._arrays import Array, Features, listed
from .._data.table import Table
from .._data.tasks import Task
from .._data.tensors import libraries
from .._errors import InputError
from .answers import FEATURES, Answers
from .estimators import final_step, require_fitted, transformed
from .family import Branch, Family, ModelArguments
from .head import decide
from .input_space import InputSpace
from .model_output import ModelOutput
from .plain import PlainModel
from .predictor import METHODS, Predictor
from .scored import ScoredModel
from .sklearn_models.steps import Steps

_MOST_LEAVES = 2_000_000  # rows times trees, in the embedding
_LEAST_TREES = 20


class Booster:
    """One library's calls, for its wrapper or its native booster. `is_classifier` is None for an unknown objective."""

    is_classifier: bool | None
    is_multi_label = False
    has_probabilities = True
    has_trees = True
    rounds: int
    width = 1  # trees in a round

    def __init__(self, model: Any) -> None:
        self.model = model

    def own(self, batch: Any) -> Array:
        """What the native booster predicts."""
        return np.asarray(self.model.predict(batch))

    def own_classes(self, batch: Any) -> Array:
        """A native classifier's labels; for several labels, whether each row has each."""
        chances = self.own_probabilities(batch)
        return chances > 0.5 if self.is_multi_label else decide(chances.reshape(len(chances), -1), 0.5)

    def own_probabilities(self, batch: Any) -> Array:
        return self.own(batch)

    def margins(self, batch: Any) -> Array:
        raise NotImplementedError

    def in_own_order(self, batch: Any) -> Any:
        """The batch with its columns in the order that `contributions` gives them."""
        return batch

    def contributions(self, batch: Any) -> Array:
        """(rows, outputs, columns + 1): each column's share of each margin, and last the base."""
        raise NotImplementedError

    def _leaves(self, batch: Any, rounds: int) -> Array:
        raise NotImplementedError

    def leaves(self, batch: Any, rows: int) -> Array:
        """Each row's leaves in the first trees, which hold the coarse structure."""
        rounds = min(self.rounds, max(2, max(_LEAST_TREES, _MOST_LEAVES // rows) // self.width))
        leaves = np.asarray(self._leaves(batch, rounds), np.int32)
        return leaves.reshape(len(leaves), -1)


class _XGBoost(Booster):
    @property
    def _native(self) -> Any:
        return self.model.get_booster() if hasattr(self.model, "get_booster") else self.model

    @property
    def _config(self) -> dict[str, Any]:
        return json.loads(self._native.save_config())["learner"]

    _objective = property(lambda self: self._config["objective"]["name"])
    is_classifier = property(lambda self: self._objective.startswith(("binary", "multi")))
    is_multi_label = property(lambda self: int(self._config["learner_model_param"].get("num_target", 1)) > 1)
    has_probabilities = property(lambda self: self._objective != "binary:hinge")
    has_trees = property(lambda self: self._config["gradient_booster"]["name"] != "gblinear")
    width = property(lambda self: max(1, int(self._config["learner_model_param"]["num_class"])))

    @property
    def rounds(self) -> int:  # type: ignore[override]
        """After early stopping, a wrapper predicts with the best round, and a native booster with the last."""
        best = None if self._native is self.model else getattr(self._native, "best_iteration", None)
        return self._native.num_boosted_rounds() if best is None else best + 1

    def _predict(self, batch: Any, rounds: int, **options: Any) -> Array:
        missing, names = getattr(self.model, "missing", np.nan), self._native.feature_names
        names = None if hasattr(batch, "columns") else names
        matrix = sys.modules["xgboost"].DMatrix(batch, missing=missing, feature_names=names, enable_categorical=True)
        return self._native.predict(matrix, iteration_range=(0, rounds), **options)

    def own(self, batch: Any) -> Array:
        return self._predict(batch, 0)

    def own_classes(self, batch: Any) -> Array:
        gives_labels = self._objective in ("binary:hinge", "multi:softmax")
        return self.own(batch).astype(np.intp) if gives_labels else super().own_classes(batch)

    def own_probabilities(self, batch: Any) -> Array:
        if self._objective == "multi:softmax":
            return special.softmax(self.margins(batch), axis=1)
        return special.expit(self.own(batch)) if self._objective == "binary:logitraw" else self.own(batch)

    def margins(self, batch: Any) -> Array:
        if self._native is self.model:
            return self._predict(batch, 0, output_margin=True)
        return self.model.predict(batch, output_margin=True)

    def contributions(self, batch: Any) -> Array:
        return self._predict(batch, self.rounds, pred_contribs=True, strict_shape=True)

    def _leaves(self, batch: Any, rounds: int) -> Array:
        return self._predict(batch, rounds, pred_leaf=True)


class _LightGBM(Booster):
    _native = property(lambda self: getattr(self.model, "booster_", self.model))
    width = property(lambda self: self._native.num_model_per_iteration())
    rounds = property(lambda self: max(self._native.best_iteration, 0) or self._native.current_iteration())

    @property
    def is_classifier(self) -> bool | None:  # type: ignore[override]
        objective = self._native.dump_model(1).get("objective", "custom")
        return None if objective.startswith(("custom", "cross_entropy")) else objective.startswith(("binary", "multi"))

    def margins(self, batch: Any) -> Array:
        return self._native.predict(batch, raw_score=True) / self._averaged_rounds

    @property
    def _averaged_rounds(self) -> int:
        """A random forest predicts the mean of its trees, but gives their sum as its raw score."""
        return self.rounds if self._native.dump_model(1).get("average_output") else 1

    def contributions(self, batch: Any) -> Array:
        shares = self._native.predict(batch, pred_contrib=True)
        shares = sparse.hstack(shares) if isinstance(shares, list) else shares
        shares = (shares.toarray() if sparse.issparse(shares) else shares) / self._averaged_rounds
        return shares.reshape(np.shape(batch)[0], self.width, -1)

    def _leaves(self, batch: Any, rounds: int) -> Array:
        return self._native.predict(batch, pred_leaf=True, num_iteration=rounds)


class _CatBoost(Booster):
    is_classifier = property(lambda self: len(self.model.classes_) > 0)
    rounds = property(lambda self: self.model.tree_count_)

    def own_classes(self, batch: Any) -> Array:
        """CatBoost's labels, which follow any threshold that is stored in the model."""
        return self.model.predict(batch, prediction_type="Class")

    def own_probabilities(self, batch: Any) -> Array:
        return self.model.predict(batch, prediction_type="Probability")

    def margins(self, batch: Any) -> Array:
        return self.model.predict(batch, prediction_type="RawFormulaVal")

    def in_own_order(self, batch: Any) -> Any:
        """The batch in the order of training, since CatBoost finds a frame's columns by name."""
        by_name = {str(name): name for name in getattr(batch, "columns", ())}
        names = self.model.feature_names_
        return batch[[by_name[name] for name in names]] if by_name.keys() >= set(names) else batch

    def contributions(self, batch: Any) -> Array:
        kinds = {
            "cat_features": self.model.get_cat_feature_indices(),
            "text_features": self.model.get_text_feature_indices(),
        }
        shares = self.model.get_feature_importance(sys.modules["catboost"].Pool(batch, **kinds), type="ShapValues")
        return shares.reshape(len(shares), -1, shares.shape[-1])

    def _leaves(self, batch: Any, rounds: int) -> Array:
        return self.model.calc_leaf_indexes(batch, 0, rounds)


class _NativeRegressor:
    """A native booster with scikit-learn's methods."""

    def __init__(self, booster: Booster) -> None:
        self._booster, model = booster, booster.model
        self.__name__ = type(model).__name__
        names = model.feature_name() if hasattr(model, "feature_name") else getattr(model, "feature_names", None)
        if names and names[0] != "Column_0":
            self.feature_names_in_ = names

    def predict(self, batch: Any) -> Array:
        return self._booster.own(batch)


class _NativeClassifier(_NativeRegressor):
    def __init__(self, booster: Booster) -> None:
        super().__init__(booster)
        self.classes_ = np.asarray(getattr(booster.model, "classes_", range(max(2, booster.width))))
        if booster.has_probabilities:
            self.predict_proba = booster.own_probabilities

    def predict(self, batch: Any) -> Array:
        return self._booster.own_classes(batch)


_LIBRARIES: dict[str, type[Booster]] = {"xgboost": _XGBoost, "lightgbm": _LightGBM, "catboost": _CatBoost}


class BoosterPredictor(Predictor):
    """A predictor with the booster's margins as its `decision_function`, and its leaves as the features."""

    def __init__(self, model: Any, booster: Booster, task: Task | None) -> None:
        is_native = type(model).__name__ in ("Booster", "CatBoost")
        estimator = (_NativeClassifier if booster.is_classifier else _NativeRegressor)(booster) if is_native else model
        # Unless the caller says, or the objective is their own.
        is_regression = booster.is_classifier is False and not len(getattr(estimator, "classes_", ()))
        super().__init__(model, task or ("regression" if is_regression else None))
        self.booster, self.estimator = booster, estimator
        self.only_numbers_classes = isinstance(booster, _XGBoost) or (is_native and isinstance(booster, _LightGBM))

    @property
    def methods(self) -> list[str]:
        own = super().methods
        return [name for name in METHODS if name in own or (name == "decision_function" and self.classes is not None)]

    def _call(self, method: str, batch: Any) -> Array:
        if method == "decision_function":
            return self.booster.margins(transformed(self.estimator, batch))
        return super()._call(method, batch)

    def with_features(self, table: Table, space: InputSpace) -> Callable[[Collection[str], Any], Answers]:
        if not self.booster.has_trees:
            return super().with_features(table, space)
        count = space.once("count", lambda: table.count)

        def answer(methods: Collection[str], batch: Any) -> Answers:
            inputs = transformed(self.estimator, batch)  # once, for both the margins and the leaves
            found = {
                name: self.booster.margins(inputs) if name == "decision_function" else self._call(name, batch)
                for name in methods
            }
            return found | {FEATURES: self.booster.leaves(inputs, count)}

        return answer

    def features(self, table: Table, found: Features, output: ModelOutput, space: InputSpace) -> tuple[Features, str]:
        if not self.booster.has_trees:
            return super().features(table, found, output, space)
        return space.indicators(found), f"their leaves in {found.shape[1]} trees"


class BoosterFamily(PlainModel):
    def __init__(self, model: Any, booster: Booster) -> None:
        super().__init__(model)
        self._booster = booster
        if isinstance(booster, _CatBoost) and booster.model is model and model.get_cat_feature_indices():
            # It finds other columns by name, but looks for the categorical ones by position.
            self.expects = f"the columns in the order that it was fitted on ({listed(model.feature_names_, 8)})"

    def branches(self, arguments: ModelArguments) -> list[Branch]:
        arguments.require_no_layer()
        steps = Steps(self.model, arguments.table)
        return [Branch(ScoredModel(self.predictor(arguments), arguments.table, arguments.y, steps), arguments.y)]

    def predictor(self, arguments: ModelArguments) -> Predictor:
        return BoosterPredictor(self.model, self._booster, arguments.task)


def open_booster(model: Any) -> Family | None:
    last = final_step(model)[1]
    if not (found := libraries(last) & _LIBRARIES.keys()):
        return None
    if "sklearn" in libraries(last):
        require_fitted(last)
    elif not getattr(last, "is_fitted", lambda: True)():
        raise InputError(f"This {type(last).__name__} is not fitted yet. Call model.fit(X, y) first.")
    return BoosterFamily(model, _LIBRARIES[found.pop()](last))
