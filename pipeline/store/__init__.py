"""Immutable model versions, their aliases and examples, as plain files. Imports no image or learning library."""

from pipeline.store.built_in import BUILT_IN_NAMES, DEFAULT_MODEL, write_built_in
from pipeline.store.example_folder import Annotation, NewExample, StoredExample
from pipeline.store.example_store import ExampleStore, ExampleSummary
from pipeline.store.manifest import CrossValidation, Manifest, Provenance, TrainedModel, TrainingSummary
from pipeline.store.model_folder import ModelSummary, SourceClip, VersionSummary
from pipeline.store.model_store import DEFAULT_STORE, ModelStore
from pipeline.store.references import DEFAULT_ALIAS, VersionId

__all__ = [
    "BUILT_IN_NAMES",
    "DEFAULT_ALIAS",
    "DEFAULT_MODEL",
    "DEFAULT_STORE",
    "Annotation",
    "CrossValidation",
    "ExampleStore",
    "ExampleSummary",
    "Manifest",
    "ModelStore",
    "ModelSummary",
    "NewExample",
    "Provenance",
    "SourceClip",
    "StoredExample",
    "TrainedModel",
    "TrainingSummary",
    "VersionId",
    "VersionSummary",
    "write_built_in",
]
