import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skimage.metrics import hausdorff_distance

from pipeline.classifiers.gallery import (
    Descriptor,
    HausdorffGallery,
    build_gallery,
    choose_templates,
    point_set,
    template_distances,
    template_set,
)
from pipeline.classifiers.hausdorff import directed_hausdorff, distance_field, hausdorff

FIRST = np.zeros(1, int)
PLAIN = {"blur_cells": 0, "min_frequency": 0, "travel_weight": 0}


def random_sets(seed, count, layers=1):
    return np.random.default_rng(seed).random((count, layers, 16, 16)) < 0.05


def descriptor(members, speed=0.0):
    """A cell is a tenth of the body's height, so distances come out in cells."""
    return Descriptor(members.astype(np.float32), 0.1, speed)


def distances(query, templates, **options):
    parameters = HausdorffGallery(**PLAIN | options)
    return template_distances(build_gallery(templates, np.arange(len(templates)), parameters), query, parameters)


@pytest.mark.parametrize("seed", range(5))
def test_the_classic_distance_is_scikit_images(seed):
    a, b = random_sets(seed, 2)
    forward = directed_hausdorff(distance_field(b, 99)[a], FIRST)
    backward = directed_hausdorff(distance_field(a, 99)[b], FIRST)
    assert forward == pytest.approx(cdist(np.argwhere(a), np.argwhere(b)).min(axis=1).max(), rel=1e-5)
    assert hausdorff(forward, backward) == pytest.approx(hausdorff_distance(a[0], b[0]), rel=1e-5)


def test_a_gallery_gives_the_classic_distance_to_every_template():
    query, *templates = random_sets(0, 6)
    found = distances(descriptor(query), [descriptor(each) for each in templates], modified=False, limit=22)
    assert found == pytest.approx([hausdorff_distance(query[0], each[0]) for each in templates], abs=22 / 500)


def test_the_modified_distance_is_a_limited_mean_within_layers():
    def brute_force(a, b):
        apart = np.minimum(cdist(np.argwhere(a) * [100, 1, 1], np.argwhere(b) * [100, 1, 1]), 3)
        return (apart.min(axis=0).mean() + apart.min(axis=1).mean()) / 2

    query, *templates = random_sets(1, 6, layers=3)
    templates[0][1] = False
    found = distances(descriptor(query), [descriptor(each) for each in templates], limit=3)
    assert found == pytest.approx([brute_force(query, each) for each in templates], abs=0.01)


def test_only_speed_separates_equal_shapes():
    (shape,) = random_sets(2, 1)
    found = distances(descriptor(shape, 1), [descriptor(shape, 1), descriptor(shape, -1)], travel_weight=0.25)
    assert found == pytest.approx([0, 0.5])


def test_rare_edges_are_dropped_but_a_set_is_never_empty():
    frequencies = np.array([[[0.5, 0.01, 0.1]]], np.float32)
    parameters = HausdorffGallery(blur_cells=0, min_frequency=0.05)
    assert point_set(descriptor(frequencies), parameters).ravel().tolist() == [True, False, True]
    assert point_set(descriptor(frequencies / 100), parameters).ravel().tolist() == [True, False, False]


def test_a_template_can_be_read_back():
    sets = random_sets(3, 3, layers=2)
    gallery = build_gallery([descriptor(each) for each in sets], np.arange(3), HausdorffGallery(**PLAIN))
    assert np.array_equal(template_set(gallery, 1), sets[1].ravel())


def test_a_large_class_keeps_the_most_typical_clip_of_each_group():
    vectors = np.array([[0.0], [1], [2], [50], [51], [52], [53], [54]])
    assert sorted(np.ravel(choose_templates(vectors, HausdorffGallery(templates_per_class=2)))) == [1, 52]
