"""Damage as a real camera makes it: blur in linear light with lamps that clip, and rain in the open air."""

import math

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from sear import imaging
from sear.imaging import kernels
from training import faults
from training.faults import Blur, Fault, log_uniform

_POINTS = 96


def shake(rng: Generator) -> Fault:
    """A hand's path, which lingers and turns. The camera may roll too, so that the path varies."""
    size, angle = log_uniform(rng, 4, 36), rng.uniform(0, math.tau)
    turns = rng.normal(rng.normal(0, 0.025), log_uniform(rng, 0.02, 0.3), _POINTS)
    speed = np.exp(np.cumsum(rng.normal(0, rng.uniform(0.02, 0.25), _POINTS)))
    path = np.cumsum(speed * np.exp(1j * (angle + np.cumsum(turns)))) * size / speed.sum()
    path -= path.mean()
    roll = np.linspace(-0.5, 0.5, _POINTS) * size * np.exp(1j * rng.uniform(0, math.tau))
    roll *= log_uniform(rng, 0.08, 0.8) * (rng.random() < 0.55)
    lens = rng.uniform(0.35, 1.2)
    ends = [
        cv2.GaussianBlur(np.pad(kernels.path_kernel(p.real, p.imag, np.ones(_POINTS)), 3), (0, 0), lens)
        for p in (path + roll, path - roll)
    ]
    return _in_linear_light("motion_blur", Blur("shake", size, angle, ends[0]), ends[1], rng)


def missed_focus(rng: Generator) -> Fault:
    """Nothing is sharp, and some distances are further off than others."""
    radius, edge = log_uniform(rng, 1.3, 8), rng.uniform(0.2, 0.6)
    ends = [
        cv2.GaussianBlur(np.pad(kernels.disk_kernel(r), int(2 * edge * r) + 1), (0, 0), edge * r)
        if rng.random() < 0.6
        else kernels.disk_kernel(r)
        for r in (radius, max(1.1, radius * rng.uniform(0.6, 1.1)))
    ]
    return _in_linear_light("defocus_blur", Blur("disk", radius, 0, ends[0]), ends[1], rng)


def _in_linear_light(task: str, blur: Blur, far: np.ndarray, rng: Generator) -> Fault:
    """`blur` at one side of the frame, and the kernel `far` at the other."""
    gamma, lamps, seed = rng.uniform(1.4, 2.2), log_uniform(rng, 0.1, 12), int(rng.integers(2**62))

    def render(image: np.ndarray) -> np.ndarray:
        light = cv2.pow(image, gamma) + lamps * (image * 20 - 19).clip(0)
        share = imaging.smooth_field(image.shape, 2, default_rng(seed))[..., None]
        near = imaging.convolve(light, blur.kernel)
        return cv2.pow((near + (imaging.convolve(light, far) - near) * share).clip(0, 1), 1 / gamma)

    return Fault(task, render, faults.blurred(task, blur).amount, blur)


def downpour(rng: Generator) -> Fault:
    """Many faint streaks at several distances, which show mostly against what is dark."""
    seed = int(rng.integers(2**62))

    def render(image: np.ndarray) -> np.ndarray:
        own, (height, width) = default_rng(seed), image.shape[:2]
        tilt, layer = own.normal(0, 0.2), np.zeros((height, width), np.float32)
        for _ in range(own.integers(1, 4)):
            length, share = log_uniform(own, 7, 90), log_uniform(own, 0.03, 0.6)
            drops = (own.random((height, width), np.float32) < share / length) * own.random(
                (height, width), np.float32
            ) ** own.uniform(1, 3)
            streak = np.pad(kernels.line_kernel(length, math.pi / 2 + tilt + own.normal(0, 0.03)), 3)
            streak = cv2.GaussianBlur(streak, (0, 0), log_uniform(own, 0.35, 1.3))
            streaks = imaging.convolve(drops, streak)
            layer += streaks / (streaks.std() + 1e-9) * log_uniform(own, 0.018, 0.09)
        layer *= 1 - own.uniform(0, 0.8) * imaging.smooth_field(image.shape, 5, own)
        return image + (own.uniform(0.7, 1) - image).clip(0) * layer.clip(0, 0.85)[..., None]

    return Fault("rain", render)
