"""The peer: X-CLIP as `transformers` gives it, on eight evenly spaced frames of a clip."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
from transformers import XCLIPModel, XCLIPProcessor

from pipeline.arrays import Floats
from pipeline.features.xclip.weights import DEFAULT_WEIGHTS

_FRAMES = 8


class StockXClip:
    def __init__(self) -> None:
        repository, revision = str(DEFAULT_WEIGHTS.repository), str(DEFAULT_WEIGHTS.revision)
        self._model: Any = XCLIPModel.from_pretrained(repository, revision=revision)
        self._processor: Any = XCLIPProcessor.from_pretrained(repository, revision=revision)

    @torch.inference_mode()
    def embed(self, path: Path) -> Floats:
        """The least that the stock model can do for a clip: no text is involved."""
        embedding: Floats = self._model.get_video_features(self._pixels(path)).pooler_output[0].numpy()
        return embedding

    @torch.inference_mode()
    def embed_and_match(self, path: Path, phrases: Sequence[str]) -> tuple[Floats, Floats]:
        """The clip's embedding, of unit length, and its score for each phrase."""
        text = self._processor.tokenizer(list(phrases), padding=True, return_tensors="pt")
        output = self._model(**text, pixel_values=self._pixels(path))
        return output.video_embeds[0].numpy(), output.logits_per_video[0].numpy()

    def _pixels(self, path: Path) -> Any:
        with av.open(path) as container:
            frames = list(container.decode(video=0))
        chosen = np.linspace(0, len(frames) - 1, _FRAMES).round().astype(int)
        pictures = [frames[index].to_ndarray(format="rgb24") for index in chosen]
        return self._processor.image_processor(pictures, return_tensors="pt")["pixel_values"]
