"""Finding, loading and running an encoder."""

import hashlib
import importlib.util
import json
import pickle
import shutil

import huggingface_hub
import numpy as np
import pytest
import torch

from study.data.encoder import files
from study.data.encoder.frozen import Encoder
from study.errors import StudyError
from tests.helpers.encoders import GRID, marked, save_encoder

IMAGES = marked(6)[0]


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "encoder")


def by_transformers(folder):
    """The last layer, from the library's own classes, with ImageNet's normalisation."""
    import transformers

    pixels = (IMAGES / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = transformers.AutoModel.from_pretrained(folder).eval()
    with torch.no_grad():
        return model(torch.tensor(pixels, dtype=torch.float32).permute(0, 3, 1, 2)).last_hidden_state.numpy()


def test_a_transformers_embedding_is_the_mean_of_its_patches_without_the_class_token(folder):
    encoder = Encoder.examine(str(folder))
    assert (encoder.record.grid, encoder.record.width) == (GRID, 24)
    np.testing.assert_allclose(encoder.embeddings(IMAGES), by_transformers(folder)[:, 1:].mean(axis=1), atol=1e-5)


def test_a_convolutional_networks_patches_are_the_places_of_its_last_layer(tmp_path):
    folder = save_encoder(tmp_path, "convolutional")
    expected = by_transformers(folder).transpose(0, 2, 3, 1)
    np.testing.assert_allclose(Encoder.examine(str(folder)).patches(IMAGES), expected, atol=1e-4)


def test_grey_images_are_embedded_as_colour_images_of_that_grey(folder):
    encoder = Encoder.examine(str(folder))
    grey = IMAGES[..., :1]
    np.testing.assert_allclose(encoder.embeddings(grey), encoder.embeddings(grey.repeat(3, axis=3)), atol=1e-6)


def test_the_record_has_the_hash_of_the_weights(folder):
    expected = hashlib.sha256((folder / "model.safetensors").read_bytes()).hexdigest()
    assert Encoder.examine(str(folder)).record.weights_hash == expected


def test_an_encoder_in_memory_needs_no_folder(folder):
    encoder = Encoder.examine(str(folder))
    sent = pickle.dumps(encoder.in_memory())
    shutil.rmtree(folder)
    assert pickle.loads(sent).embeddings(IMAGES).shape == (6, 24)


def test_pickled_weights_are_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(StudyError, match=r"has no model\.safetensors"):
        Encoder.examine(str(folder))


def test_a_models_own_code_is_not_run(folder, tmp_path):
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(StudyError, match="code from its own repository, which is never run"):
        Encoder.examine(str(folder))
    assert not (tmp_path / "ran").exists()


def test_weights_that_would_be_left_random_are_refused(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    with pytest.raises(StudyError, match="lacks weights"):
        Encoder.examine(str(folder))


def test_without_transformers_the_error_names_the_command(monkeypatch, folder):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(StudyError, match=r"pip install 'protostudy\[encoders\]'"):
        Encoder.examine(str(folder))


def test_a_download_is_announced_first_and_the_cache_needs_none(monkeypatch, capsys, folder):
    said_before = []

    def fake_download(name, local_files_only, **options):
        if local_files_only and not said_before:
            raise FileNotFoundError(name)
        if not local_files_only:
            said_before.append(capsys.readouterr().err)
        return folder

    monkeypatch.setattr(huggingface_hub, "snapshot_download", fake_download)
    assert files.locate("lab/encoder") == files.locate("lab/encoder") == folder
    [announcement] = said_before
    assert announcement.startswith("Downloading the encoder lab/encoder")


def test_without_a_network_the_error_offers_a_folder(monkeypatch):
    def fake_download(name, **options):
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", fake_download)
    with pytest.raises(StudyError, match=r"could not be downloaded \(no route\).*give its folder"):
        files.locate("lab/encoder")
