"""X-CLIP (Ni et al. 2022): a transformer over the patches of a few frames, which exchange one token per layer."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from transformers import XCLIPModel
from transformers.utils import logging

from pipeline.arrays import Floats, Pixels
from pipeline.features.xclip.precision import Precision, accelerate, best_precision
from pipeline.features.xclip.weights import Weights, locate


class FrameFeatures(NamedTuple):
    """Each frame as seen in the light of the others."""

    layers: Floats
    """The class token after each layer, normalised, shape (layer, frame, value)."""
    worded: Floats
    """In the space that the video shares with text, shape (frame, value). The mean is X-CLIP's video embedding."""


class VideoTower:
    def __init__(self, weights: Weights, precision: Precision) -> None:
        model = _read(weights)
        self.frame_count: int = model.config.vision_config.num_frames
        self._layers: Any = torch.nn.ModuleList([model.vision_model, model.visual_projection, model.mit])
        accelerate(self._layers, precision)
        self._device = model.visual_projection.weight.device
        preprocessing = json.loads((locate(weights) / "preprocessor_config.json").read_bytes())
        self._mean, self._deviation = (
            255 * torch.tensor(preprocessing[name], device=self._device) for name in ("image_mean", "image_std")
        )

    @torch.inference_mode()
    def describe(self, pictures: Pixels) -> FrameFeatures:
        """`pictures` are RGB, shape (frame_count, row, column, 3)."""
        vision, projection, integration = self._layers
        pixels = (torch.from_numpy(pictures).to(self._device) - self._mean) / self._deviation
        seen = vision(pixel_values=pixels.permute(0, 3, 1, 2), output_hidden_states=True)
        tokens = torch.stack([states[:, 0] for states in seen.hidden_states[1:]])
        layers = torch.nn.functional.layer_norm(tokens, tokens.shape[-1:])
        layers[-1] = seen.pooler_output
        worded = integration(projection(seen.pooler_output)[None]).last_hidden_state[0]
        return FrameFeatures(layers.cpu().numpy(), worded.cpu().numpy())


@lru_cache(maxsize=2)
def video_tower(weights: Weights) -> VideoTower:
    """All the models of a process that have the same weights share one."""
    return VideoTower(weights, best_precision())


@torch.inference_mode()
def embed_phrases(weights: Weights, phrases: Sequence[str]) -> Floats:
    """Unit vectors, shape (phrase, value)."""
    model, tokenizer = _read(weights), Tokenizer.from_file(str(locate(weights) / "tokenizer.json"))
    tokenizer.enable_truncation(model.config.text_config.max_position_embeddings)
    tokenizer.enable_padding()  # Attention is causal, so what follows a phrase's end does not touch it.
    tokens = torch.tensor([encoding.ids for encoding in tokenizer.encode_batch(list(phrases))])
    vectors: Floats = torch.nn.functional.normalize(model.get_text_features(tokens).pooler_output).numpy()
    return vectors


def _read(weights: Weights) -> Any:
    settings: Any = logging
    settings.disable_progress_bar()
    return XCLIPModel.from_pretrained(
        locate(weights), local_files_only=True, use_safetensors=True, attn_implementation="sdpa", dtype=torch.float32
    )
