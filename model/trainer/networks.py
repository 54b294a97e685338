"""The five architectures, each with its scaling inside and a verdict at every step."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lanwarden.model.trainer.scale import LogScaling, Scaling

KERNEL = 3


class CausalConvolution(nn.Conv1d):
    """A convolution and ReLU over the steps so far."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(inputs, units, KERNEL)

    def forward(self, steps: Tensor) -> Tensor:
        padded = nn.functional.pad(steps.transpose(1, 2), (KERNEL - 1, 0))
        return super().forward(padded).relu().transpose(1, 2)


LAYERS = {"cnn": ("cnn", "cnn"), "rnn": ("rnn",), "lstm": ("lstm",), "gru": ("gru",), "hybrid": ("lstm", "gru")}
RECURRENT = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}


@dataclass(frozen=True)
class Design:
    architecture: str = "lstm"
    units: int = 128
    projection: int = 0  # width of a dense ReLU layer after the scaling; 0 for none
    dropout: float = 0.0  # after every hidden layer
    he_initialisation: bool = False


class Network(nn.Module):
    """Raw features [B, T, F] to logits [B, T, classes]. The seed fixes the first weights."""

    def __init__(self, scaling: Scaling, classes: int, design: Design, seed: int = 0) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.scaling, self.design = scaling, design
        width = len(scaling.shift)
        self.projection = nn.Linear(width, design.projection) if design.projection else None
        width = design.projection or width
        self.layers = nn.ModuleList()
        for kind in LAYERS[design.architecture]:
            units = design.units
            self.layers.append(
                CausalConvolution(width, units) if kind == "cnn" else RECURRENT[kind](width, units, batch_first=True)
            )
            width = units
        self.dense = nn.Linear(width, classes)
        if design.he_initialisation:
            for parameter in self.parameters():
                (nn.init.kaiming_normal_ if parameter.dim() > 1 else nn.init.zeros_)(parameter)

    def forward(self, features: Tensor) -> Tensor:
        steps = self._scale(features)
        if self.projection is not None:
            steps = self._drop(self.projection(steps).relu())
        for layer in self.layers:
            steps = self._drop(_through(layer, steps))
        return self.dense(steps)

    def _drop(self, steps: Tensor) -> Tensor:
        """Several times faster than nn.Dropout on a CPU."""
        share = self.design.dropout
        return steps * torch.rand_like(steps).ge_(share).div_(1 - share) if self.training and share else steps

    def _scale(self, features: Tensor) -> Tensor:
        scaling = self.scaling
        if isinstance(scaling, LogScaling):
            logs = features.clamp(min=0).log1p_()
            return logs.sub_(torch.from_numpy(scaling.shift)).mul_(torch.from_numpy(scaling.scale))
        return torch.from_numpy(scaling.apply(features.numpy()))


def _through(layer: nn.Module, steps: Tensor) -> Tensor:
    if isinstance(layer, nn.LSTM) and steps.shape[1] == 1:  # from a zero state, the recurrent half is wasted work
        weight, _, *biases = layer.parameters()
        admit, _, candidate, emit = nn.functional.linear(steps, weight, biases[0] + biases[1]).chunk(4, dim=-1)
        return emit.sigmoid() * (admit.sigmoid() * candidate.tanh()).tanh()
    return layer(steps)[0] if isinstance(layer, nn.RNNBase) else layer(steps)
