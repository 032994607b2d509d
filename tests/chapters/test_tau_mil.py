"""The MIL chapter on a user's slides, with a tiny local encoder so that nothing is downloaded."""

import json

import pytest
import timm
import torch
from safetensors.torch import save_file

from planted import Scene, write_svs
from studies import pathbook, result, write_study


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """Six heavily stained slides and six lightly stained ones on greyer glass. One of each has no diagnosis."""
    folder, rows = tmp_path_factory.mktemp("mil"), []
    for at in range(14):
        scene = Scene(side_um=320, radius_um=140, seed=at)
        write_svs(folder / f"{at}.svs", scene.stain(scene.cover((0.3, 0.03)[at % 2], 4)).rgb((243, 225)[at % 2]))
        rows.append({"slide_id": f"{at:03}", "path": f"{at}.svs", "diagnosis": ("heavy", "light")[at % 2] * (at < 12)})
    torch.manual_seed(0)
    save_file(timm.create_model("test_resnet").state_dict(), folder / "tiny.safetensors")
    return write_study(
        folder, "tau_slides", rows, "parameters: {tau_mil: {encoder: tiny.safetensors, architecture: test_resnet}}"
    )


def test_blank_diagnoses_are_predicted_and_a_telltale_background_is_exposed(manifest):
    assert pathbook("run", manifest, "--only=tau_mil", "--profile=quick", "--strict").exit_code == 0
    predictions = result(manifest, "c/tau_mil/predictions.csv").set_index("slide_id")
    assert predictions["predicted"].tolist() == ["heavy", "light"] * 7
    assert predictions["fold"].isna().tolist() == [False] * 12 + [True] * 2
    assert (predictions["p_heavy"] + predictions["p_light"]).tolist() == pytest.approx([1] * 14)
    assert (
        "distrust the accuracies"
        in (manifest.parent / "_build/results/c/tau_mil/executed.ipynb")
        .read_text()
        .rpartition("Takeaways")[2]
        .partition('"source"')[0]
    )
    assert set(result(manifest, "claims.csv")["evidence"]) == {"none"}, "all tissue earns no verdict"


def test_the_encoder_can_be_fine_tuned(manifest):
    """The paper's learning rate is small, so this encoder has strong features. Small patches make each step quick."""
    torch.manual_seed(0)
    network = timm.create_model("test_resnet")
    network.conv1[0].weight.data *= 150
    save_file(network.state_dict(), manifest.with_name("strong.safetensors"))
    config = {"architecture": "test_resnet", "pretrained_cfg": {"input_size": [3, 32, 32]}}
    manifest.with_name("config.json").write_text(json.dumps(config))
    settings = {"encoder": "strong.safetensors", "architecture": "", "patch_um": 64, "fine_tune": "true", "steps": 60}
    options = [f"--set=tau_mil.{name}={value}" for name, value in settings.items()]
    assert pathbook("run", manifest, "--only=tau_mil", "--profile=quick", *options).exit_code == 0
    predictions = result(manifest, "c/tau_mil/predictions.csv")
    assert predictions["predicted"].tolist() == ["heavy", "light"] * 7


def test_an_encoder_that_cannot_be_loaded_is_reported_and_gives_no_prediction(manifest):
    run = pathbook("run", manifest, "--only=tau_mil", "--profile=quick", "--set=tau_mil.architecture=test_vit")
    assert run.exit_code == 0
    assert "tiny.safetensors could not be loaded" in run.output
    assert not (manifest.parent / "_build/results/c/tau_mil/predictions.csv").exists()
