"""Run a Hugging Face vision model, frozen, and take its last layer as a grid of patches."""

import inspect
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from study.data.encoder.record import EncoderRecord
from study.errors import StudyError
from trainables.core.images import WHITE, Bytes
from trainables.core.torch_utils import float32_convolutions, resolve_device

# Images in one pass. On a CPU the layers then stay in the cache.
CPU_BATCH = 4
GPU_BATCH = 64
SHUFFLING_MODELS = ("vit_mae",)  # they hide most patches, and give the others in a random order


class EncoderNetwork:
    """The model in a folder, on a device. It loads safetensors only, and runs no code from that folder."""

    def __init__(self, folder: Path, record: EncoderRecord, device: str) -> None:
        self._record = record
        self._device = resolve_device(device)
        self._model = _load(folder, record.title).to(self._device).eval()
        takes = inspect.signature(self._model.forward).parameters
        self._arguments = {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in takes else {}

    @torch.inference_mode()
    @float32_convolutions()
    def patches(self, images: Bytes) -> NDArray[np.float32]:
        """From (images, height, width, channels) to (images, grid, grid, width). Their mean is an embedding."""
        batch_size = GPU_BATCH if self._device.type == "cuda" else CPU_BATCH
        parts = []
        for start in range(0, len(images), batch_size):
            pixels = self._as_input(images[start : start + batch_size])
            try:
                output = self._model(pixel_values=pixels, **self._arguments).last_hidden_state
            except (ValueError, TypeError, AttributeError) as error:
                raise StudyError(f"encoder: {self._record.title} cannot embed these images: {error}") from None
            parts.append(_as_grid(output).cpu().numpy())
        return np.concatenate(parts)

    def _as_input(self, images: Bytes) -> torch.Tensor:
        """The whole image, stretched. Cropping it, as in training, would hide its edges from the model and its maps."""
        record = self._record
        pixels = torch.tensor(np.asarray(images), device=self._device).permute(0, 3, 1, 2) / WHITE
        if pixels.shape[2:] != (record.side, record.side):
            pixels = torch.nn.functional.interpolate(pixels, record.side, mode="bicubic", antialias=True).clamp(0, 1)
        if len(record.mean) == 1:
            pixels = pixels.mean(dim=1, keepdim=True)
        elif pixels.shape[1] not in (1, len(record.mean)):
            raise StudyError(f"encoder: {record.title} takes {len(record.mean)} channels, not {pixels.shape[1]}")
        mean = pixels.new_tensor(record.mean)[:, None, None]
        deviation = pixels.new_tensor(record.deviation)[:, None, None]
        return (pixels - mean) / deviation  # which also spreads grey over the channels


def _load(folder: Path, title: str) -> Any:
    transformers.logging.set_verbosity_error()  # it would list the classifier's weights, which are left out on purpose
    transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
            dtype=torch.float32,
            output_loading_info=True,
        )
    except Exception as error:  # each part of the library has errors of its own
        cause = str(error).strip().splitlines()[0]
        if "custom code" in str(error):
            cause = "it needs code from its own repository, which is never run"
        raise StudyError(f"encoder: {title} cannot be loaded: {cause}") from None

    lacking = [name for name in report["missing_keys"] if "pooler" not in name]  # the pooler's output is not used
    if lacking:
        raise StudyError(f"encoder: {title} lacks weights, such as {min(lacking)}, which would be left random")
    model = getattr(model, "vision_model", model)  # CLIP and its kin have a model of text too
    if model.main_input_name != "pixel_values" or model.config.model_type in SHUFFLING_MODELS:
        raise StudyError(f"encoder: {title} is no vision model that gives a grid of patches")
    return model


def _as_grid(output: torch.Tensor) -> torch.Tensor:
    if output.ndim == 4:  # a convolutional network's (images, width, grid, grid)
        return output.permute(0, 2, 3, 1)
    # A transformer's patches come last, after any tokens for the class and for its registers.
    grid = math.isqrt(output.shape[1])
    return output[:, -grid * grid :].reshape(len(output), grid, grid, -1)
