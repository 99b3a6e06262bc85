"""DD-Net in PyTorch, after Yang, Sakti, Wu and Nakamura, 2019 (arXiv 1907.09658). It imports no JAX.

It is tuned for CPUs: channels last, fused Adam, features computed for a whole batch at once and, for inference, a
frozen graph with each batch norm folded into its convolution.
"""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

FRAMES = 32
FILTERS = {"large": 64, "small": 16}  # the two published sizes


def resampled(clips: Sequence[np.ndarray]) -> Tensor:
    """(clips, 32, joints, 3), each centred, from clips of (frames, joints, 3) in metres."""
    poses = torch.stack([_stretch(torch.from_numpy(clip), 0, FRAMES) for clip in clips])
    return poses - poses.mean((1, 2), keepdim=True)


def denoised(clip: np.ndarray) -> np.ndarray:
    return ndimage.median_filter(clip, (3, 1, 1), mode="nearest")


def features(poses: Tensor) -> list[Tensor]:
    """The distances between joints, and slow and fast motion, each as (clips, channels, 1, frames), channels last."""
    first, second = torch.triu_indices(poses.shape[2], poses.shape[2], 1)
    distances = torch.cdist(poses, poses).flatten(2)[..., first * poses.shape[2] + second]
    motions = [_stretch(part.diff(dim=1), 1, part.shape[1]).flatten(2) for part in (poses, poses[:, ::2])]
    return [values[:, None].permute(0, 3, 1, 2) for values in (distances, *motions)]


def _stretch(values: Tensor, axis: int, count: int) -> Tensor:
    """Linear interpolation of one axis to `count` entries."""
    places = torch.linspace(0, values.shape[axis] - 1, count)
    before, after = (values.index_select(axis, rows.long()) for rows in (places.floor(), places.ceil()))
    return torch.lerp(before, after, places.frac().view(-1, *[1] * (values.ndim - axis - 1)))


def _convolution(inputs: int, outputs: int, taps: int) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, (1, taps), padding=(0, taps // 2), bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs, 1e-3), nn.LeakyReLU(0.2, inplace=True))


def _dense(inputs: int) -> nn.Sequential:
    layer = nn.Linear(inputs, 128, bias=False)
    return nn.Sequential(layer, nn.BatchNorm1d(128, 1e-3), nn.LeakyReLU(0.2, inplace=True), nn.Dropout(0.5))


def _ending(halves: bool) -> nn.Sequential:
    return nn.Sequential(nn.MaxPool2d((1, 2)) if halves else nn.Identity(), nn.Dropout2d(0.1))


def _embedding(inputs: int, filters: int, halves: bool) -> nn.Sequential:
    first, second = _convolution(inputs, 2 * filters, 1), _convolution(2 * filters, filters, 3)
    last = _convolution(filters, filters, 1)
    return nn.Sequential(first, _ending(False), second, _ending(False), last, _ending(halves))


def _block(inputs: int, outputs: int, halves: bool) -> nn.Sequential:
    return nn.Sequential(_convolution(inputs, outputs, 3), _convolution(outputs, outputs, 3), _ending(halves))


class DDNet(nn.Module):
    def __init__(self, joints: int, classes: int, filters: int) -> None:
        super().__init__()
        inputs = (joints * (joints - 1) // 2, True), (3 * joints, True), (3 * joints, False)
        self.embeddings = nn.ModuleList(_embedding(channels, filters, halves) for channels, halves in inputs)
        blocks = (3, 2, True), (2, 4, True), (4, 8, False)
        self.blocks = nn.Sequential(*(_block(a * filters, b * filters, halves) for a, b, halves in blocks))
        self.head = nn.Sequential(_dense(8 * filters), _dense(128), nn.Linear(128, classes))
        for weight in (weight for weight in self.parameters() if weight.ndim > 1):
            nn.init.xavier_uniform_(weight)  # as Keras does, in which the paper's figures were made
        self.to(memory_format=torch.channels_last)

    def forward(self, *inputs: Tensor) -> Tensor:
        embedded = [embedding(values) for embedding, values in zip(self.embeddings, inputs, strict=True)]
        return self.head(self.blocks(torch.cat(embedded, 1)).amax((2, 3)))

    def size(self) -> int:
        """The parameters as Keras counts them, with the batch norms' running statistics."""
        return sum(values.numel() for values in self.state_dict().values() if values.is_floating_point())


def training_step(model: DDNet, optimizer: torch.optim.Optimizer) -> Callable[[Sequence[Tensor], Tensor], float]:
    """A function that takes one step on some features and their labels, and returns the loss."""

    def step(inputs: Sequence[Tensor], labels: Tensor) -> float:
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(*inputs), labels)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def adam(model: DDNet, rate: float = 1e-3) -> torch.optim.Optimizer:
    return torch.optim.Adam(model.parameters(), rate, eps=1e-7, fused=True)


def one_clip(model: DDNet, example: np.ndarray) -> Callable[[np.ndarray], Tensor]:
    """A function from one clip to its probabilities, with the least delay."""
    with warnings.catch_warnings(action="ignore"):  # TorchScript is deprecated, but still the quickest for one clip
        frozen = torch.jit.freeze(torch.jit.trace(model.eval(), tuple(features(resampled([example])))))

    @torch.inference_mode()
    def infer(clip: np.ndarray) -> Tensor:
        return frozen(*features(resampled([denoised(clip)]))).softmax(-1)

    return infer
