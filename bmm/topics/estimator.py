"""What one topic model and a boosted ensemble of them share: settings, prediction and files."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bmm import model_files
from bmm.topics.corpus import Matrices
from bmm.topics.inference import Inference

MAX_TOPICS = 1024

Arrays = Mapping[str, np.ndarray]
Labels = Sequence[Any] | np.ndarray


@dataclass(eq=False)
class TopicEstimator(ABC):
    """The settings of mm-SLDA. As in scikit-learn they are checked by `fit`, and what it learns ends in `_`.

    n_topics: K. None gives at least two topics a class, from 32 to 128 in all.
    n_em_steps, n_sweeps: EM steps, and Gibbs sweeps in each.
    penalty: λ on the summed loss of the M-step. None is the paper's: 1 on the mean loss.
    topic_prior, word_prior: the symmetric Dirichlet priors on a document's topics and on a topic's words.
        None suits them to the corpus and the number of topics.
    modality_weights: how much one token of each modality counts within its document. None counts all as one.
    n_inference_steps: fixed-point steps for a new document.
    refit: the last M-step sees the topics as prediction infers them. Sampled ones were drawn knowing the label, and
        look more telling than they will be. False is the paper's.
    """

    n_topics: int | None = 20
    n_em_steps: int = 5
    n_sweeps: int = 10
    random_state: int | None = 0
    penalty: float | None = 0.01
    topic_prior: float | None = None
    word_prior: float | None = None
    modality_weights: Sequence[float] | None = None
    n_inference_steps: int = 10
    refit: bool = True

    if TYPE_CHECKING:
        classes_: np.ndarray = field(init=False)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no setting {', '.join(sorted(unknown))}")
        vars(self).update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        """Lets `GridSearchCV` and the like take it. `BaseEstimator` would add half a second to every start."""
        from sklearn.utils import ClassifierTags, Tags, TargetTags, TransformerTags

        return Tags("classifier", TargetTags(required=False), TransformerTags(), ClassifierTags())

    def transform(self, X: Matrices) -> np.ndarray:
        """Topic proportions, (documents, topics). An ensemble puts those of its rounds side by side."""
        proportions = self._fitted().proportions(X)
        return proportions.reshape(len(proportions), proportions.shape[1] * proportions.shape[2])

    @abstractmethod
    def predict_proba(self, X: Matrices) -> np.ndarray:
        """(documents, classes), in the order of `classes_`. A document with no known word gets equal values."""

    def predict(self, X: Matrices) -> np.ndarray:
        choices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[choices]

    def score(self, X: Matrices, y: Labels) -> float:
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, self.predict(X)))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The settings and all that was learned, for `from_arrays`."""
        self._require_fit()
        settings = json.dumps(self.get_params(), sort_keys=True, default=lambda value: value.tolist())
        return {"settings": np.array(settings.encode()), "classes": self.classes_, **self._learned()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        try:
            model = cls(**json.loads(arrays["settings"].item()))
            model._start()
            model._restore(arrays)
            model.classes_ = arrays["classes"]
        except (IndexError, KeyError, TypeError, ValueError) as error:
            raise model_files.ModelFileError(f"the arrays hold no {cls.__name__}: {error!r}") from error
        return model

    def save(self, file: model_files.File) -> None:
        model_files.write(file, {"model": type(self).__name__}, self.to_arrays())

    @classmethod
    def load(cls, file: model_files.File) -> Self:
        return cls.from_arrays(model_files.read(file)[1])

    def _start(self) -> None:
        """Check the settings, and forget any earlier fit."""
        for name, value in self.get_params().items():
            if (
                name not in ("random_state", "refit")
                and isinstance(value, int | float | np.number)
                and not 0 < value < np.inf
            ):
                raise ValueError(f"{name} must be above zero, not {value}")
        if (self.n_topics or 0) > MAX_TOPICS:
            raise ValueError(f"n_topics may be at most {MAX_TOPICS}, not {self.n_topics}")
        vars(self).pop("classes_", None)  # set last, as the mark of a finished fit
        self._inference: Inference | None = None

    def _require_fit(self) -> None:
        if not hasattr(self, "classes_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")

    def _fitted(self) -> Inference:
        """The tables for inference, built on first use: an ensemble's members never need their own."""
        self._require_fit()
        if self._inference is None:
            self._inference = self._build_inference()
        return self._inference

    @abstractmethod
    def _build_inference(self) -> Inference: ...

    @abstractmethod
    def _learned(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def _restore(self, arrays: Arrays) -> None: ...
