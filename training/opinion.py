"""Fit the opinion scorer: on people's scores, on tools' results ranked against their truth, and on verdicts.

People never rated ringing, so a fit to their scores alone would reward any sharpening.
"""

from functools import partial

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear import Proxy
from sear.imaging.pixels import to_tensor
from sear_tools.judging import backbone, critic, detail_critic
from sear_tools.judging.opinion import as_viewed, gains_of, near_and_far, opinion, signs_of_harm
from sear_tools.networks.store import load
from training.cache import cached, cached_each
from training.candidates import SCENES, detail_examples, known_tools
from training.loop import Run, export
from training.photos import Photos
from training.rated import Rated, rated_photos
from training.regrading import regraded
from training.results import Labelled, labelled_results

Rows = dict[str, Tensor]
FOLDS = 5
_RIDGES = {"quality": 2500.0, "liking": 10000.0}
_WEIGHTS = {"rated": 0.5, "detail": 0.25, "tone": 3.0, "real": 8.0}  # of one row
_POINTS = {"detail": 4.0, "tone": 1.5, "real": 6.0}  # for a decibel, and for a grade of a verdict
_HARM_OF_VERDICT = (1.0, 1.0, 0.4, 0.0, 0.0)  # from clearly worse to clearly better
_HARM_SHARES = {"real": 0.6, "unseen": 0.25, "tone": 0.15}


def _rated(view: tuple[int, Rated, bool]) -> Rows:
    index, photo, mirrored = view
    proxy = Proxy.of(to_tensor(photo.pixels(mirrored=mirrored)))
    features = {"viewed": as_viewed(proxy).half(), "after": near_and_far(proxy).half()}
    return {**features, "truth": torch.tensor([photo.score]), "fold": torch.tensor([index % FOLDS])}


def _described_patches(patches: Tensor) -> Rows:
    features = load(backbone.backbone, patches.device)(patches.float())
    return {"close": features[None, :, : backbone.LOCAL_FEATURES].half()}


def _detail(name: str, scenes: Rows, run: Run) -> Rows:
    """Each scene's truth and candidates. A local step leaves the view from afar as it was."""
    close = cached_each(name, scenes["patches"].unbind(), _described_patches, run)["close"]
    distances = scenes["distances"].float().flatten(2).mean(2) + detail_critic.LOOK_FLOOR
    look = critic.LOOK_IN_DECIBELS * 10 * (distances[:, :1] / distances[:, 2:]).log10()
    before = close[:, :1].expand_as(close[:, 2:])
    return {
        "before": torch.cat([before, before], 2).flatten(0, 1),
        "after": torch.cat([close[:, 2:], before], 2).flatten(0, 1),
        "truth": look.flatten(),
        "fold": torch.arange(len(look)).repeat_interleave(look.shape[1]) % FOLDS,
    }


def _criticised(scene: tuple[Tensor, Tensor]) -> Rows:
    patches, facts = scene[0].float(), scene[1][None]
    estimates = [critic.of_patches(patches[:1], after, facts) for after in patches[2:].split(1)]
    return {"gains": torch.tensor([(0.0, each.fidelity, each.look, 0.0) for each in estimates])}


def _changes(source: Proxy, results: list[Proxy], truth: Tensor, fold: int) -> Rows:
    return {
        "before": near_and_far(source).half().expand(len(results), -1),
        "after": torch.cat([near_and_far(result) for result in results]).half(),
        "gains": torch.cat([gains_of(source, result) for result in results]),
        "truth": truth,
        "fold": torch.full([len(results)], fold % FOLDS),
    }


def _tone(photos: Photos, rng: Generator) -> Rows:
    return _changes(*regraded(photos, known_tools(), rng), int(rng.integers(FOLDS)))


@torch.no_grad()
def examples(run: Run) -> dict[str, Rows]:
    """Of simulated detail, only scenes that the critic has not met have its gains, and so calibrate harm."""
    views = [(i, photo, mirrored) for i, photo in enumerate(rated_photos(run)) for mirrored in (False, True)]
    unseen = detail_examples(run, held_out=True)
    scenes = list(zip(unseen["patches"], unseen["facts"], strict=True))

    def real(result: Labelled) -> Rows:
        return _changes(result.source, [result.made], torch.tensor([float(result.verdict)]), result.photo)

    sets = {
        "rated": cached_each("opinion-rated", views, _rated, run),
        "detail": _detail("opinion-detail", detail_examples(run), run),
        "unseen": _detail("opinion-unseen", unseen, run)
        | cached_each("unseen-gains", scenes, _criticised, run),
        "tone": cached("opinion-tone", max(1, run.scenes // 3), partial(_tone, Photos(run.photos)), run),
        "real": cached_each("opinion-real", labelled_results(run), real, run),
    }
    return {name: {key: row.float() for key, row in rows.items()} for name, rows in sets.items()}


def _ridge(rows: Tensor, targets: Tensor, weights: Tensor, folds: Tensor, ridge: Tensor) -> Tensor:
    """A fit without each fold in turn, and then one with all. `ridge` has a penalty for each column."""
    rows, targets = rows * weights.sqrt()[:, None], targets * weights.sqrt()
    parts = [(rows[folds == k], targets[folds == k]) for k in range(FOLDS)]
    grams, moments = torch.stack([x.T @ x for x, _ in parts]), torch.stack([x.T @ y for x, y in parts])
    gram, moment = grams.sum(0) + ridge.diag(), moments.sum(0)
    systems = [(gram - g, moment - m) for g, m in zip([*grams, 0], [*moments, 0], strict=True)]
    return torch.stack([torch.cholesky_solve(m[:, None], torch.linalg.cholesky(g))[:, 0] for g, m in systems])


def fitted(name: str, features: Tensor, rated: Rows, changes: dict[str, Rows]) -> tuple[Tensor, Tensor]:
    """Weights and offsets, as `_ridge` orders them. A change teaches the difference of two scores."""
    mean, scale, usual = features.mean(0), features.std(0) + 0.01, rated["truth"].mean()
    rows = [features - mean, *(each["after"] - each["before"] for each in changes.values())]
    targets = [rated["truth"] - usual, *(_points(key, each["truth"]) for key, each in changes.items())]
    weights = [
        torch.full([len(part)], _WEIGHTS[key]) for key, part in zip(["rated", *changes], rows, strict=True)
    ]
    folds = torch.cat([each["fold"] for each in (rated, *changes.values())])
    ridge = torch.full_like(mean, _RIDGES[name])
    fits = _ridge(torch.cat(rows) / scale, torch.cat(targets), torch.cat(weights), folds, ridge) / scale
    return fits, usual - fits @ mean


def _points(name: str, truth: Tensor) -> Tensor:
    """People's liking levels off long before a distance in decibels does."""
    return _POINTS[name] * (truth if name == "real" else 8 * (truth / 8).tanh())


def unseen_scores(fit: tuple[Tensor, Tensor], features: Tensor, folds: Tensor) -> Tensor:
    """Each by the fit that has not met its photo."""
    return (features @ fit[0].T + fit[1])[torch.arange(len(folds)), folds.long()]


def harm_rows(sets: dict[str, Rows], liking: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """The signs of harm, whether there was any, and the weights. The real results count for most."""
    signs, harmed, weights = [], [], []
    for name, share in _HARM_SHARES.items():
        rows, truth = sets[name], sets[name]["truth"]
        before, after = (unseen_scores(liking, rows[key], rows["fold"]) for key in ("before", "after"))
        signs.append(signs_of_harm(rows["gains"], before, after))
        harmed.append(
            torch.tensor(_HARM_OF_VERDICT)[truth.long() + 2] if name == "real" else (-4 * truth).sigmoid()
        )
        weights.append(torch.full_like(truth, share / len(truth)))
    return torch.cat(signs), torch.cat(harmed), torch.cat(weights)


def _fit_harm(layer: torch.nn.Linear, signs: Tensor, harmed: Tensor, weights: Tensor) -> None:
    optimiser = torch.optim.LBFGS(layer.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        errors = F.binary_cross_entropy_with_logits(layer(signs)[:, 0], harmed, weights, reduction="sum")
        (total := errors + 1e-3 * layer.weight.square().sum()).backward()
        return total

    optimiser.step(loss)


def main(run: Run) -> None:
    sets, network = examples(run), opinion()
    rated, changes = sets["rated"], {name: sets[name] for name in _POINTS}
    quality, liking = (
        fitted("quality", rated["viewed"], rated, {}),
        fitted("liking", rated["after"], rated, changes),
    )
    for layer, (weights, offsets) in ((network.quality, quality), (network.liking, liking)):
        layer.load_state_dict({"weight": weights[-1:], "bias": offsets[-1:]})
    _fit_harm(network.harm, *harm_rows(sets, liking))
    error = (unseen_scores(quality, rated["viewed"], rated["fold"]) - rated["truth"]).square().mean().sqrt()
    print(f"quality: {error:.1f} points from people's scores, on photos that the fit has not met")
    export("opinion", network.state_dict(), run, steps=0, validation=float(error))


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=0, scenes=SCENES))
