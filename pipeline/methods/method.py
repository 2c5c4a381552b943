"""A method: an actor finder, one or more kinds of features, and a classifier."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from pipeline.actors.interface import ActorFinder
from pipeline.actors.view import View
from pipeline.classifiers.interface import Classifier
from pipeline.features.interface import Augmentation, DataSize, Features
from pipeline.features.stream import FeatureStream
from pipeline.features.union import FeatureUnion
from pipeline.parameters import Parameters, Part, Positive, Seconds, Share
from pipeline.video.frame import FrameParameters

ACTOR_FINDERS = {
    "motion": "pipeline.actors.motion.finder:MotionFinder",
    "person": "pipeline.actors.person.finder:PersonFinder",
}
FEATURES = {
    "pose": "pipeline.features.pose:PoseFeatures",
    "flow-grid": "pipeline.features.flow_grid:FlowGrid",
    "motion-fisher": "pipeline.features.motion_fisher.features:MotionFisher",
    "fuzzy-logpolar": "pipeline.features.fuzzy_logpolar.features:FuzzyLogPolar",
    "silhouette-edges": "pipeline.features.silhouette.features:SilhouetteEdges",
    "video-embedding": "pipeline.features.xclip.features:VideoEmbedding",
    "text-embedding": "pipeline.features.xclip.features:TextEmbedding",
}
CLASSIFIERS = {
    "linear-svm": "pipeline.classifiers.svm:LinearSvm",
    "rbf-svm": "pipeline.classifiers.rbf:RbfSvm",
    "hausdorff": "pipeline.classifiers.gallery:HausdorffGallery",
    "text-similarity": "pipeline.classifiers.text:TextSimilarity",
}
"""The registry of parts, by kind. A part's module is imported only when a method uses it."""


def _part_from(registry: Mapping[str, str]) -> BeforeValidator:
    def create(given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        settings = dict(given)
        if (kind := str(settings.pop("kind", None))) not in registry:
            raise ValueError(f"this release has no part of the kind {kind!r}")
        part: type[Part] = resolve_name(registry[kind])
        if (revision := settings.pop("revision", part.revision)) != part.revision:
            raise ValueError(f"it needs revision {revision} of {kind}, and this release has revision {part.revision}")
        return part.model_validate(settings)

    return BeforeValidator(create)


def _record(part: Part) -> dict[str, Any]:
    return {"kind": part.kind, "revision": part.revision, **part.model_dump(mode="json")}


_RECORDED = PlainSerializer(_record)


class OrdinaryActivity(Parameters):
    """Training also learns what is *not* an action, from a sample of ordinary activity that ships with the package."""

    without_sources: tuple[str, ...] = ()
    """Leaves out the recordings whose source begins with one of these, as a benchmark on that footage must."""
    left_out: tuple[str, ...] = ()
    """The activities that resemble a taught action. Training fills this in."""


class Method(Parameters):
    """Its fields are every setting of the pipeline. The manifest records them, with each part's kind and revision."""

    name: str
    frames: FrameParameters = FrameParameters()
    actors: Annotated[ActorFinder, _part_from(ACTOR_FINDERS), _RECORDED]
    features: tuple[Annotated[Features, _part_from(FEATURES), _RECORDED], ...]
    shares: tuple[Share, ...] = ()
    """How much each of several kinds of features counts. Without them, training chooses."""
    classifier: Annotated[Classifier, _part_from(CLASSIFIERS), _RECORDED]
    ordinary_activity: OrdinaryActivity | None = None
    base: str | None = None
    """The version that this one was trained from, and whose actions it keeps."""
    fallback: str | None = Field(default=None, exclude=True)
    """The method to use instead if the clips turn out not to show this one's kind of actor."""
    window_s: Seconds = 0.85
    """A timeline or a live stream judges the steps of this much time together, unless training chose per class."""
    class_windows_s: dict[str, Seconds] = Field(default_factory=dict)
    """The window of each named class. Training with negatives chooses those of the others."""
    windows_per_class: int = Field(default=400, ge=1, le=100_000)
    """About how many windows of a class's examples it learns from, before augmentation."""
    usual_similarity: float = Field(default=0.5, gt=0, le=1)
    """Of another person's clip to a class learned from one clip. It stands in where no clip can be held out."""
    twin_distance: Positive | None = None
    """Two classes are each other's mirror images within this squared distance. Without it, cosines decide."""

    @model_validator(mode="after")
    def _check_parts_fit(self) -> Self:
        if not 0 < len({part.kind for part in self.features}) == len(self.features):
            raise ValueError("there must be features, and each kind may be used once")
        if len(self.shares) not in (0, len(self.features)):
            raise ValueError("there must be one share for each kind of features")
        if not self.frames.colour and any(part.needs_colour for part in (self.actors, *self.features)):
            raise ValueError("these parts need frames in colour")
        if not self.actors.gives_poses and any(part.needs_pose for part in self.features):
            raise ValueError("pose features need the person finder")
        self.classifier.check_input(self.features)
        return self

    @property
    def all_features(self) -> Features:
        """Every kind as one."""
        count = len(self.features)
        if count == 1:
            return self.features[0]
        return FeatureUnion(parts=self.features, shares=self.shares or (1 / count,) * count)

    @property
    def augmentations(self) -> tuple[Augmentation, ...]:
        return tuple(dict.fromkeys(each for part in self.features for each in part.augmentations))

    def stream(self, reframe: Callable[[View], View | None] | None = None) -> FeatureStream:
        """A new one, for one video."""
        return FeatureStream(self.actors.tracker(), self.all_features, reframe)

    def resolve(self, size: DataSize) -> Self:
        """With every setting that depends on the data, or on this machine's weights, filled in. The user's stay."""
        features = []
        for part in self.features:
            given = {name: getattr(part, name) for name in part.model_fields_set}
            features.append(part.model_validate({**part.defaults_for(size), **given}))
        return self.model_copy(update={"features": tuple(features)})

    def step_settings(self) -> list[Any]:
        """All that a clip's steps depend on, as JSON."""
        features = [
            {name: value for name, value in _record(part).items() if name not in part.encoder_settings}
            for part in self.features
        ]
        return [self.frames.model_dump(mode="json"), _record(self.actors), *features]

    def check_installed(self) -> None:
        for part in self.features:
            part.check_installed()

    def fetch(self) -> None:
        """Download the pretrained weights that it needs, unless this machine has them. No recognition calls this."""
        for part in self.features:
            part.fetch()
