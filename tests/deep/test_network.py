import numpy as np
import pytest
import torch
from transformers import XCLIPModel, XCLIPProcessor

from pipeline.arrays import unit_rows
from pipeline.features.xclip.network import VideoTower, embed_phrases
from pipeline.features.xclip.precision import best_precision
from pipeline.features.xclip.weights import DEFAULT_WEIGHTS
from pipeline.video.canvas import Size, shrink
from pipeline.video.clip import Clip
from pipeline.video.frame import FrameParameters


@pytest.fixture(scope="module")
def stock():
    name, revision = DEFAULT_WEIGHTS.repository, DEFAULT_WEIGHTS.revision
    return XCLIPModel.from_pretrained(name, revision=revision), XCLIPProcessor.from_pretrained(name, revision=revision)


@pytest.mark.parametrize(("precision", "cosine"), [("float32", 0.9999), (best_precision(), 0.98)])
def test_each_precision_gives_the_stock_embedding(stock, dataset, precision, cosine):
    model, processor = stock
    frames = list(Clip(min((dataset / "walk").iterdir())).frames(FrameParameters(colour=True)))
    pictures = np.stack([shrink(frame.colour, Size(224, 224)) for frame in frames[:8]])
    with torch.inference_mode():
        pixels = processor.image_processor(list(pictures), return_tensors="pt")["pixel_values"]
        expected = model.get_video_features(pixels).pooler_output[0].numpy()
    own = VideoTower(DEFAULT_WEIGHTS, precision).describe(pictures).worded.mean(axis=0)
    assert unit_rows(own) @ unit_rows(expected) > cosine


def test_phrases_of_any_length_embed_as_in_the_stock_model(stock):
    model, processor = stock
    phrases = ["Waving", "climbing a long flight of stairs", "very " * 200]
    with torch.inference_mode():
        tokens = processor.tokenizer(phrases, padding=True, truncation=True, return_tensors="pt")
        expected = model.get_text_features(**tokens).pooler_output.numpy()
    np.testing.assert_allclose(embed_phrases(DEFAULT_WEIGHTS, phrases), unit_rows(expected), atol=1e-4)
