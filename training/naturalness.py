"""Fit the statistics of clean photos that the naturalness score measures against."""

import numpy as np
from safetensors.numpy import save_file

from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import Proxy
from sear_tools.judging.naturalness import PATCH, features
from sear_tools.judging.patches import judged_patches
from training.loop import Run
from training.photos import Photos


def main(run: Run) -> None:
    proxies = (Proxy.of(to_tensor(image)) for image in Photos(run.photos).images)
    rows = np.vstack([features(judged_patches(proxy, proxy.crops, PATCH)) for proxy in proxies])
    run.out.mkdir(parents=True, exist_ok=True)
    save_file({"mean": rows.mean(0), "covariance": np.cov(rows.T)}, run.out / "naturalness.safetensors")


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=0))
