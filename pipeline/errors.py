"""Every error that a user can cause or repair. The message names the cause and the remedy; `code` never changes."""

from typing import ClassVar


class ActrecError(Exception):
    """Base of the tree. Instances hold only their message, so they cross process boundaries whole."""

    code: ClassVar[str] = "error"


class InputError(ActrecError):
    """What the user supplied cannot be used as it is."""

    code = "invalid_input"


class EmptyInputError(InputError):
    code = "empty_input"


class UnreadableVideoError(InputError):
    code = "unreadable_video"


class NoVideoTrackError(InputError):
    code = "no_video_track"


class StillImageError(InputError):
    code = "still_image"


class ClipTooShortError(InputError):
    code = "clip_too_short"


class UnreadableFrameError(InputError):
    code = "unreadable_frame"


class MixedFrameSizesError(InputError):
    code = "mixed_frame_sizes"


class InvalidFpsError(InputError):
    code = "invalid_fps"


class LimitExceededError(InputError):
    code = "limit_exceeded"


class NoMotionError(InputError):
    """A training clip shows nothing to learn from."""

    code = "no_motion"


class DatasetError(InputError):
    code = "invalid_dataset"


class UnknownMethodError(InputError):
    code = "unknown_method"


class InvalidNameError(InputError):
    code = "invalid_name"


class NotFoundError(ActrecError):
    code = "not_found"


class ModelNotFoundError(NotFoundError):
    code = "model_not_found"


class ExampleNotFoundError(NotFoundError):
    code = "example_not_found"


class ConflictError(ActrecError):
    """The store's present state forbids the change."""

    code = "conflict"


class ReadOnlyModelError(ConflictError):
    code = "read_only_model"


class VersionInUseError(ConflictError):
    code = "version_in_use"


class TrainingInProgressError(ConflictError):
    code = "training_in_progress"


class MissingClipsError(ConflictError):
    """A training would make a model forget, because the clips that it learned from cannot be found."""

    code = "missing_clips"


class ExampleConflictError(ConflictError):
    """The same clip is already stored, under another label or subject."""

    code = "example_conflict"


class DamagedModelError(ConflictError):
    """A stored version fails its checksums, or was made for features that this release does not compute."""

    code = "damaged_model"


class MissingExtraError(ConflictError):
    """A method needs optional packages that this installation lacks. Its models are sound."""

    code = "missing_extra"


class WeightsError(ConflictError):
    """A pretrained network's weights cannot be had, or are not those that a model pins."""

    code = "weights_unavailable"


class StorageError(ActrecError):
    """The disk refused a write: it is full, or read-only."""

    code = "storage_failed"
