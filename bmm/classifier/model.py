"""The classifier of raw posts."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bmm import model_files
from bmm.classifier.conversion import from_format_1
from bmm.classifier.corpus import Batch, Corpus, Images, spellings
from bmm.classifier.names import Findings
from bmm.classifier.pool import Pool
from bmm.classifier.scorer import TERMS, DefaultScorer, PaperScorer
from bmm.classifier.topic_term import TopicTerm
from bmm.classifier.training import Progress, train_default, train_paper
from bmm.definitions import Definition, Limits
from bmm.posts import NONE, Post
from bmm.vision.features import ImageFeatures
from bmm.vision.images import ImageError

if TYPE_CHECKING:
    from bmm.vision.featurizer import ImageFeaturizer

PRESETS = "default", "paper"
MAX_REASONS = 8

_KIND = "event classifier"
_BATCH = 5000
_UNLIMITED = Limits()
_UNKNOWN = "_"  # no word of any text
_SUREST = 1e-9  # keeps the odds of a certain answer finite


@dataclass(frozen=True)
class Reasons:
    """The words that speak for a post's result, each with its share of all such words' weight, strongest first.

    `image_share` is the image's part in the result beside the text's, from 0 to 1.
    `by_album` says that the owner's other shots decided it.
    """

    words: list[tuple[str, float]]
    image_share: float
    by_album: bool = False


class EventClassifier:
    """Sorts posts into events, or `none`, by their text, time, image and album.

    `preset` is "default", or "paper" for BMM-SLDA as published. A post's image may be a file's bytes, or the features
    that `featurizer` made of them. If there are image files and no fitted featurizer, `fit` fits one.
    `terms` are the default preset's sources of evidence, of which any may be left out.

    >>> texts = ["Calgary flood", "Calgary flood waters rise", "Boston marathon", "Boston marathon ends", "My cat"]
    >>> labels = ["flood", "flood", "marathon", "marathon", "none"]
    >>> model = EventClassifier().fit([Post(title=text) for text in texts], labels)
    >>> model.predict([Post(title="Floods in Calgary"), Post(title="A new bicycle")])
    ['flood', 'none']
    """

    def __init__(
        self,
        preset: str = "default",
        featurizer: "ImageFeaturizer | None" = None,
        random_state: int = 0,
        terms: Collection[str] = tuple(TERMS),
    ) -> None:
        self.preset = preset
        self.featurizer = featurizer
        self.random_state = random_state
        self.terms = terms

    def fit(
        self,
        posts: Sequence[Post],
        labels: Sequence[str | None],
        *,
        weak: Sequence[bool] | None = None,
        queries: Mapping[str, str | Definition] | None = None,
        sample_weight: Sequence[float] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Learn `classes_`: the events in order, then `none`. Raises ValueError if there is nothing to learn from.

        The default preset also learns `findings_`: each event's names and rivals.
        A label is an event, `none`, or None for unknown. `weak` marks labels that no person chose, which are learned
        from but never validated on. `queries` gives events their keywords, or a whole `Definition`. If the posts
        are a sample of a stream, `sample_weight` says how many each stands for.
        `progress` is told each stage and the share of the work that is done.
        """
        if self.preset not in PRESETS:
            raise ValueError(f"there is no preset {self.preset!r}: choose {' or '.join(PRESETS)}")
        if unknown := set(self.terms) - set(TERMS):
            raise ValueError(f"there is no term {min(unknown)!r}: choose from {', '.join(TERMS)}")
        progress = progress or (lambda stage, done: None)
        progress("Reading the text", 0.05)
        paper, rng = self.preset == "paper", np.random.default_rng(self.random_state)
        definitions = {event: Definition.of(given) for event, given in (queries or {}).items()}
        pool = Pool.gather(posts, labels, weak, sample_weight, definitions, self._learn_images, rng, not paper)
        self._scorer: DefaultScorer | PaperScorer
        if paper:
            self._scorer, findings = train_paper(pool, self.random_state, progress), list[Findings]()
        else:
            self._scorer, findings = train_default(pool, self.terms, self.random_state, progress)
        self.definitions_ = {event: definitions[event] for event in pool.events if event in definitions}
        self.label_counts_ = {event: int((pool.codes == code).sum()) for code, event in enumerate(pool.events)}
        self.findings_ = dict(zip(pool.events, findings, strict=False))
        can_say_none = not paper or pool.none in pool.codes or any(each.limits for each in self.definitions_.values())
        self.classes_ = [*pool.events, NONE] if can_say_none else pool.events
        progress("Finishing", 1.0)
        return self

    def predict_proba(self, posts: Sequence[Post], limits: Mapping[str, Limits] | None = None) -> np.ndarray:
        """(posts, classes). The likeliest class is the decision, and no post's row depends on the other posts.

        An event has no share in a post outside its limits. `limits` replaces those that events were trained with.
        """
        batches = (self._read(posts[start : start + _BATCH], limits) for start in range(0, len(posts) or 1, _BATCH))
        return np.concatenate([self._fitted().probabilities(batch) for batch in batches])[:, : len(self.classes_)]

    def predict(self, posts: Sequence[Post]) -> list[str]:
        return [self.classes_[best] for best in self.predict_proba(posts).argmax(axis=1).tolist()]

    def explain(self, post: Post, limits: Mapping[str, Limits] | None = None) -> Reasons:
        """A word's weight is how far it alone raises the log-odds of the post's result above an unknown word's."""
        scorer = self._fitted()
        bag, ownerless = scorer.read(post), replace(post, owner=None)
        blank = replace(ownerless, title="", description="", tags=(), image=None)
        posts = [post, ownerless, replace(ownerless, image=None), *[blank] * (len(bag) + 1)]
        bags = [bag, bag, bag, {_UNKNOWN: 1.0} if bag else {}, *({word: amount} for word, amount in bag.items())]
        image = self._images([post])[0]
        batch = Batch.of(posts, Corpus.of(bags), [image, image, *[None] * (len(bag) + 2)], self._limits(limits))
        found = scorer.probabilities(batch)
        chances = found[:, found[0].argmax()].clip(_SUREST, 1 - _SUREST)
        _, whole, text_only, empty, *alone = np.log(chances / (1 - chances)).tolist()
        gains = sorted(
            ((odds - empty, word) for odds, word in zip(alone, bag, strict=True) if odds > empty), reverse=True
        )
        total = sum(gain for gain, _ in gains)
        shown = spellings([post], [word for _, word in gains[:MAX_REASONS]])
        by_image, by_text = abs(whole - text_only), abs(text_only - empty)
        words = [(word, gain / total) for word, (gain, _) in zip(shown, gains, strict=False)]
        return Reasons(
            words, by_image and by_image / (by_image + by_text), bool(found[0].argmax() != found[1].argmax())
        )

    def topic_words(self, n: int = 10) -> list[list[tuple[str, float]]]:
        """Each topic's `n` likeliest words, with their probabilities."""
        return self._topics().top_words(n)

    def transform(self, posts: Sequence[Post]) -> np.ndarray:
        """(posts, topics): each post's proportions of the topics of `topic_words`."""
        return self._topics().proportions(self._read(posts))

    @property
    def round_errors_(self) -> list[float]:
        """Each boosting round's weighted error."""
        return self._topics().ensemble.round_errors_

    def save(self, file: model_files.File) -> None:
        """Write everything, the featurizer included, to a path or a binary file."""
        arrays = self._fitted().to_arrays()
        if self.featurizer and self._reads_images():
            arrays |= model_files.nested("featurizer", self.featurizer.to_arrays())
        header: dict[str, Any] = {
            "kind": _KIND,
            "preset": self.preset,
            "random_state": self.random_state,
            "classes": self.classes_,
        }
        header["terms"] = sorted(self.terms)
        arrays["events"] = model_files.pack_json(
            {
                "definitions": _as_dicts(self.definitions_),
                "findings": _as_dicts(self.findings_),
                "labels": self.label_counts_,
            }
        )
        model_files.write(file, header, arrays)

    @classmethod
    def load(cls, file: model_files.File) -> Self:
        """Raises `ModelFileError` unless the file is one that `save` wrote."""
        header, arrays = model_files.read(file)
        try:
            if header["format"] == 1:
                header, arrays = from_format_1(header, arrays)
            model = cls(header["preset"], random_state=header["random_state"], terms=tuple(header["terms"]))
            model.classes_, events = header["classes"], model_files.unpack_json(arrays["events"])
            model.definitions_ = {event: Definition.from_dict(each) for event, each in events["definitions"].items()}
            model.label_counts_ = events["labels"]
            model.findings_ = {event: Findings.from_dict(each) for event, each in events["findings"].items()}
            model._scorer = (PaperScorer if model.preset == "paper" else DefaultScorer).from_arrays(arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise model_files.ModelFileError(f"the file holds no {_KIND}: {error!r}") from error
        if learned := model_files.part("featurizer", arrays):
            model.featurizer = _featurizer_class().from_arrays(learned)
        return model

    def _fitted(self) -> DefaultScorer | PaperScorer:
        if not hasattr(self, "_scorer"):
            raise ValueError("this EventClassifier is not fitted yet: call fit first")
        return self._scorer

    def _topics(self) -> TopicTerm:
        if "topics" not in self._fitted().terms:
            raise ValueError("this EventClassifier has no topics: they are not among its terms")
        return self._fitted().terms["topics"]

    def _limits(self, changed: Mapping[str, Limits] | None) -> list[Limits]:
        limits = {event: each.limits for event, each in self.definitions_.items()} | dict(changed or {})
        return [limits.get(event, _UNLIMITED) for event in self.classes_ if event != NONE]

    def _read(self, posts: Sequence[Post], limits: Mapping[str, Limits] | None = None) -> Batch:
        return Batch.of(posts, Corpus.of(map(self._fitted().read, posts)), self._images(posts), self._limits(limits))

    def _reads_images(self) -> bool:
        return hasattr(self.featurizer, "version_")

    def _learn_images(self, posts: Sequence[Post]) -> Images:
        files = [post.image for post in posts if isinstance(post.image, bytes)]
        if files and not self._reads_images():
            # With no readable image the model learns from text, as it does for each post whose image is broken.
            with suppress(ImageError):
                self.featurizer = (self.featurizer or _featurizer_class()(random_state=self.random_state)).fit(files)
        return self._images(posts)

    def _images(self, posts: Sequence[Post]) -> Images:
        images = [post.image if isinstance(post.image, ImageFeatures) else None for post in posts]
        files = {row: post.image for row, post in enumerate(posts) if isinstance(post.image, bytes)}
        if files and self.featurizer and self._reads_images():
            for row, features in zip(files, self.featurizer.transform(list(files.values())), strict=True):
                images[row] = features
        return images


def _as_dicts(by_event: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {event: asdict(each) for event, each in by_event.items()}


def _featurizer_class() -> type["ImageFeaturizer"]:
    """Imported late, so that a model of text alone does not load OpenCV."""
    from bmm.vision.featurizer import ImageFeaturizer

    return ImageFeaturizer
