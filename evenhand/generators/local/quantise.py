"""Weights as 8-bit integers, in a basis where their inputs fit 8 bits too.

A few channels of a language model's activations are hundreds of times larger than the rest, and rounding
to a scale that fits them erases the others. An orthogonal rotation spreads them over all channels, and
changes no result if the weights that read those channels are rotated alike (QuaRot, Ashkboos et al. 2024).
"""

from typing import Any

import torch

from evenhand.schemas.ids import draw


def signs(size: int) -> Any:
    return torch.tensor([1.0 if draw("sign", channel) < 0.5 else -1.0 for channel in range(size)])


def rotate(rows: Any, flips: Any) -> Any:
    """Rotate each run of len(flips) columns: a Hartley transform, which unlike Hadamard's takes any size."""
    spectrum = torch.fft.fft(rows.float().reshape(-1, len(flips)) * flips, norm="ortho")
    return (spectrum.real - spectrum.imag).reshape(rows.shape)


def quantise(weight: Any) -> tuple[Any, Any]:
    """Integers of shape (inputs, outputs), and a scale for each output.

    Without VNNI, x86 adds neighbouring byte products in 16 bits and saturates. Neighbouring weights whose sum
    stays within 128 cannot overflow, so every processor computes the same exact sums.
    """
    neighbours = weight[:, ::2] + weight[:, 1::2]
    scale = torch.maximum(weight.abs().amax(1), neighbours.abs().amax(1)).clamp(min=1e-12) / 127
    return (weight / scale[:, None]).round().to(torch.int8).T.contiguous().numpy(), scale.numpy()
