import numpy as np
import pandas as pd
import pytest
import timm
import torch

from helpers.learning.encoders import Encoder
from helpers.learning.folds import case_folds
from helpers.learning.mil import MilTraining, class_loss, fit_folds


def held_out(bags, cases, labels, **options):
    rows = pd.DataFrame({"case_id": cases, "label": labels})
    rows["fold"] = case_folds(cases, labels, n_folds=3, rng=np.random.default_rng(0))
    models = fit_folds(bags, rows, 2, **{"recipe": MilTraining(), "seed": 0, "device": "cpu"} | options)
    read = [models[fold].predict(bag) for fold, bag in zip(rows["fold"], bags, strict=True)]
    return np.array([found.output for found in read]), read, models


def test_attention_finds_the_few_instances_that_tell_and_a_seed_repeats():
    rng, labels = np.random.default_rng(0), np.arange(36) % 2
    bags = rng.normal(size=(36, 40, 8)).astype(np.float32)
    bags[:, :5, 0] += 6
    bags[:, :5, 1] += 3 * (2 * labels[:, None] - 1)
    outputs, read, _ = held_out(bags, np.arange(36), labels)
    assert (outputs.argmax(1) == labels).mean() > 0.9
    assert np.mean([found.attention[:5].mean() > found.attention[5:].mean() for found in read]) > 0.9
    assert np.array_equal(outputs, held_out(bags, np.arange(36), labels)[0])


def test_look_alike_slides_with_random_labels_are_at_chance_unless_cases_are_ignored():
    rng = np.random.default_rng(0)
    cases, labels = np.repeat(np.arange(40), 3), np.repeat(rng.permutation(40) % 2, 3)
    bags = (rng.normal(size=(40, 1, 64))[cases] + 0.3 * rng.normal(size=(120, 10, 64))).astype(np.float32)
    by_case, by_slide = (
        (held_out(bags, unit, labels)[0].argmax(1) == labels).mean() for unit in (cases, np.arange(120))
    )
    assert by_case < 0.66  # the upper end of chance for 40 cases
    assert by_slide > 0.85


def test_entering_every_slide_three_times_changes_nothing():
    bags, labels = np.random.default_rng(0).normal(size=(12, 10, 8)).astype(np.float32), np.arange(12) % 2
    once = held_out(bags, np.arange(12), labels)[0]
    assert held_out(np.repeat(bags, 3, axis=0), np.repeat(np.arange(12), 3), np.repeat(labels, 3))[0][
        ::3
    ] == pytest.approx(once, abs=1e-4)


def test_each_class_weighs_the_same_in_all():
    loss = class_loss(pd.DataFrame({"label": [0, 0, 0, 1], "case_id": list("abcd")}), 2)
    assert loss(torch.zeros(1, 2), np.array([3])).item() == pytest.approx(
        3 * loss(torch.zeros(1, 2), np.array([0])).item()
    )


def test_fine_tuning_trains_a_copy_of_the_encoder_in_each_fold():
    torch.manual_seed(0)
    encoder, labels = Encoder(timm.create_model("test_vit", num_classes=0, img_size=32)), np.arange(12) % 2
    before = encoder.network.patch_embed.proj.weight.clone()
    bags = (
        np.random.default_rng(0).integers(0, 100, (12, 4, 32, 32, 3)) + 150 * labels.reshape(-1, 1, 1, 1, 1)
    ).astype(np.uint8)
    recipe = MilTraining(steps=15, bag_size=2, bags_per_step=4, rate=0.03, published=True)
    outputs, _, models = held_out(bags, np.arange(12), labels, encoder=encoder, recipe=recipe)
    assert (outputs.argmax(1) == labels).all()
    assert torch.equal(encoder.network.patch_embed.proj.weight, before)
    assert not any(torch.equal(model.front.network.patch_embed.proj.weight, before) for model in models.values())
