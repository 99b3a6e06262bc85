"""The paper's networks in PyTorch, set up for speed on a CPU: channels last, oneDNN's LSTM, fused Adam."""

import itertools
from collections.abc import Callable

import torch
from torch import Tensor, nn


class Extractor(nn.Module):
    """CNN_RNN_1. It returns the logits and the 128 reduced features."""

    def __init__(self, classes: int, reading: str = "frames", walk_length: int = 49) -> None:
        super().__init__()
        self.reading = reading
        layers: list[nn.Module] = []
        for inputs, outputs in itertools.pairwise((1, 32, 48, 64)):
            # ReLU commutes with max, and after pooling it has a quarter of the work.
            pool = nn.MaxPool2d(2, ceil_mode=reading == "frames")
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1), pool, nn.ReLU(inplace=True)]
        self.convolutions = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        features = self._convolve(torch.zeros(1, 10, 3 * walk_length)).shape[-1]
        self.lstms = nn.LSTM(features, 128, num_layers=2, dropout=0.5)
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(128, classes))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        embedding = self.lstms(self._convolve(features))[0][-1]
        return self.head(embedding), embedding

    def _convolve(self, features: Tensor) -> Tensor:
        batch, steps, _ = features.shape
        images = features if self.reading == "image" else features.reshape(batch, steps, 3, -1).permute(1, 0, 3, 2)
        # With one channel, only strides made this way tell PyTorch that the images are channels last.
        x = images.reshape(-1, *images.shape[-2:]).contiguous().unsqueeze(-1).permute(0, 3, 1, 2)
        return self.convolutions(x).permute(0, 2, 3, 1).reshape(len(x) // batch, batch, -1)


class Classifier(nn.Module):
    """CNN_RNN_2. It returns the logits and the two directions' last outputs."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(128, 128, batch_first=True, bidirectional=True)
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(256, classes))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        _, (last, _) = self.lstm(x)
        ends = torch.cat(last.unbind(), -1)
        return self.head(ends), ends


class Both(nn.Module):
    """The whole method. It returns the classifier's logits and the extractor's 128 values."""

    def __init__(self, classes: int, reading: str = "frames") -> None:
        super().__init__()
        self.extractor, self.classifier = Extractor(classes, reading), Classifier(classes)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        _, embedding = self.extractor(features)
        return self.classifier(embedding[:, None])[0], embedding


def training_step(model: nn.Module, *, bfloat16: bool = False) -> Callable[[Tensor, Tensor], Tensor]:
    """A function that takes one step of Adam, with L2 on the weights, and returns the loss."""
    weights = [p for p in model.parameters() if p.ndim > 1]
    biases = [p for p in model.parameters() if p.ndim == 1]
    optimizer = torch.optim.Adam([{"params": weights, "weight_decay": 1e-4}, {"params": biases}], 1e-4, fused=True)
    model.train()

    def step(inputs: Tensor, labels: Tensor) -> Tensor:
        optimizer.zero_grad()
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=bfloat16):
            loss = nn.functional.cross_entropy(model(inputs)[0], labels)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def inference(model: nn.Module, *, bfloat16: bool = False) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
    model.eval()

    def infer(inputs: Tensor) -> tuple[Tensor, Tensor]:
        with torch.inference_mode(), torch.autocast(inputs.device.type, torch.bfloat16, enabled=bfloat16):
            return model(inputs)

    return infer
