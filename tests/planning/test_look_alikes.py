from dataclasses import replace

import pytest
import torch

from sear import Diagnoser, Finding, Proxy, Settings
from sear.planning.triage import diagnosed
from sear.plugins.registry import degradations

PROXY = Proxy.of(torch.zeros(1, 3, 8, 8))


@pytest.mark.parametrize(
    ("haze", "fading", "settings", "left"),
    [
        (0.9, 0.6, {}, {"haze"}),
        (0.6, 0.9, {}, {"fading"}),
        (0.3, 0.6, {}, {"fading"}),
        (0.3, 0.4, {}, {"haze", "fading"}),
        (0.9, 0.6, {"expect": "prints"}, {"fading"}),
        (0.9, 0.4, {"expect": "prints"}, {"haze"}),
        (0.6, 0.9, {"skip": "fading"}, {"haze", "fading"}),
        (0.1, 0.9, {"assume": "haze", "expect": "prints"}, {"haze"}),
        (0.1, 0.1, {"assume": "haze,fading"}, {"haze", "fading"}),
    ],
)
def test_of_two_that_look_alike_the_likelier_stays(haze, fading, settings, left):
    findings = {"haze": Finding(haze, 2), "fading": Finding(fading, 2)}
    diagnosis = diagnosed(Diagnoser(name="toy", diagnose=lambda *_: findings), PROXY, 1, Settings(**settings))
    assert {name for name in findings if diagnosis[name].probability} == left


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, set()),
        ({"expect": "damaged"}, set()),
        ({"expect": "prints", "skip": "cast"}, {"fading", "scratches", "paper_texture", "negative"}),
        ({"only": "dust"}, {"scratches"}),
    ],
)
def test_a_detector_is_told_what_the_user_expects(monkeypatch, settings, expected):
    told = []
    spy = replace(
        degradations()["scratches"], detect=lambda proxy, _: told.append(proxy.expected) or Finding()
    )
    monkeypatch.setitem(degradations(), "scratches", spy)
    diagnosed(Diagnoser(name="toy", diagnose=lambda *_: {}), PROXY, 1, Settings(**settings))
    assert told == [expected]
