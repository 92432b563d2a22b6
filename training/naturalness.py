"""Fit the statistics of clean photos that the naturalness score measures against."""

import numpy as np
import torch

from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import Proxy
from sear_tools.judging.naturalness import PATCH, features
from sear_tools.judging.patches import judged_patches
from training.loop import Run, export
from training.photos import Photos


def _rows(photos: Photos) -> np.ndarray:
    proxies = (Proxy.of(to_tensor(image)) for image in photos.images)
    return np.vstack([features(judged_patches(proxy, proxy.crops, PATCH)) for proxy in proxies])


def main(run: Run) -> None:
    rows = _rows(Photos(run.photos))
    mean, covariance = rows.mean(0), np.cov(rows.T)
    offsets = _rows(Photos(run.photos, held_out=True)) - mean
    # The held-out patches' median Mahalanobis distance from the fit.
    distance = np.median(np.sqrt((offsets @ np.linalg.pinv(covariance) * offsets).sum(1).clip(0)))
    fitted = {"mean": torch.from_numpy(mean), "covariance": torch.from_numpy(covariance)}
    export("naturalness", fitted, run, steps=0, validation=float(distance))


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=0))
