"""`fusion`: linear SVMs on a weighted sum of the kernels of `motion-fisher` and `video-embedding`."""

from collections.abc import Sequence
from math import sqrt
from typing import Self

import numpy as np
from pydantic import Field

from pipeline.actors.motion.finder import MotionFinder
from pipeline.actors.view import View
from pipeline.arrays import Array, Bools, Floats, Ints, NamedArrays
from pipeline.classifiers import svm
from pipeline.explanation.xclip import NetworkIllustrator
from pipeline.features.motion_fisher.method import MotionFisher
from pipeline.features.xclip.method import VideoEmbedding
from pipeline.features.xclip.network_method import check_extra
from pipeline.methods.fusion.describer import PairDescriber
from pipeline.methods.fusion.weighting import choose_share
from pipeline.methods.interface import Describer, Illustrator, Method, Panel, Scores, Step
from pipeline.video.frame import FrameParameters

_MOTION = MotionFisher(variations=())
_FAINT = 2.0**-10
"""Training compares vectors to find mirror-image classes, which only their motion can show. So the embedding rides
along at this scale, and `split` restores it."""


class Fusion(Method):
    name = "fusion"
    score_type = "svm"
    # A sum, so that it rises with either part's.
    feature_revision = MotionFisher.feature_revision + VideoEmbedding.feature_revision
    usual_similarity = (MotionFisher.usual_similarity + VideoEmbedding.usual_similarity) / 2

    frames: FrameParameters = _MOTION.frames.model_copy(update={"colour": True})
    actors: MotionFinder = _MOTION.actors
    motion: MotionFisher = _MOTION
    embedding: VideoEmbedding = VideoEmbedding()
    """Both parts describe the same views, so their own frames, actors, augmentations and SVM settings are not used."""
    motion_share: float = Field(default=0.5, ge=0, le=1)
    """Of the kernel. Training chooses it, where it has clips to hold out."""
    motion_shares: tuple[float, ...] = (0.2, 0.35, 0.5, 0.65, 0.8, 0.9)
    """What it chooses from."""
    prototypes: int = 8
    penalty: float = 10.0
    """The SVM's C."""

    @classmethod
    def check_installed(cls) -> None:
        check_extra(cls.name)

    def provisioned(self) -> Self:
        self.check_installed()
        return self.model_copy(update={"embedding": self.embedding.provisioned()})

    def sized_for(self, clips: int) -> Self:
        return self.model_copy(update={"motion": self.motion.sized_for(clips)})

    def suited_to(self, *, classes: int, examples: int) -> Self:
        return self.model_copy(update={"motion": self.motion.suited_to(classes=classes, examples=examples)})

    def describer(self) -> Describer:
        return PairDescriber(self.motion.describer(), self.embedding.describer())

    def illustrator(self) -> Illustrator:
        return _PairIllustrator(self)

    def mirror(self, steps: Array) -> Array:
        mirrored = steps.copy()
        mirrored["motion"] = self.motion.mirror(steps["motion"])
        return mirrored

    def fit_encoder(self, steps: Array) -> NamedArrays:
        return self.motion.fit_encoder(steps["motion"])

    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        motion = self.motion.encode(arrays, steps["motion"])
        return np.hstack([motion, self.embedding.encode(arrays, steps["embedding"])])

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        motion, embedding = np.hsplit(pooled, [-self.embedding.step_length])
        return np.concatenate([self.motion.embed(arrays, motion), _FAINT * self.embedding.embed(arrays, embedding)])

    def split(self, vectors: Floats) -> tuple[Floats, Floats]:
        """The vectors that the two parts would have given alone."""
        motion, embedding = np.split(vectors, [-2 * self.embedding.step_length], axis=-1)
        return motion, embedding / _FAINT

    def tuned(self, vectors: Floats, classes: Ints, folds: Sequence[Bools]) -> Self:
        if not (folds and classes.any()):
            return self
        motion, embedding = self.split(vectors)
        scaled = self.embedding.scale(self.embedding.fit_scaling(embedding, classes), embedding)
        share = choose_share(motion, scaled, classes, folds, self.motion_shares)
        return self.model_copy(update={"motion_share": share})

    def fit_scorer(self, vectors: Floats, classes: Ints) -> NamedArrays:
        scaling = self.embedding.fit_scaling(self.split(vectors)[1], classes)
        weighted = self._weigh(scaling, vectors)
        return {**scaling, **svm.fit_linear(weighted, classes, penalty=self.penalty, prototypes=self.prototypes)}

    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores:
        return svm.score_linear(arrays, self._weigh(arrays, vectors))

    def _weigh(self, scaling: NamedArrays, vectors: Floats) -> Floats:
        motion, embedding = self.split(vectors)
        scaled = self.embedding.scale(scaling, embedding)
        return np.hstack([sqrt(self.motion_share) * motion, sqrt(1 - self.motion_share) * scaled])


class _PairIllustrator(Illustrator):
    def __init__(self, method: Fusion) -> None:
        self._method = method
        self._network = NetworkIllustrator(method)
        self._motion = method.motion.illustrator()
        self._describer = method.motion.describer()

    def push(self, view: View, steps: list[Step]) -> None:
        self._network.push(view, steps)
        # The paired steps come late, and this illustrator wants each with the view that completed it.
        self._motion.push(view, self._describer.push(view))

    def panels(self, arrays: NamedArrays, vector: Floats, best_class: int) -> list[Panel]:
        motion = self._motion.panels(arrays, self._method.split(vector)[0], best_class)
        return [*motion, *self._network.panels(arrays, vector, best_class)]
