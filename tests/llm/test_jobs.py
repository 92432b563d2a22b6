import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import Proxy
from sear.llm import advisor_for
from sear.llm.advisor import merged
from sear.planning.agenda import Agenda, Skip, Stage
from sear.plugins.assessors import Scorer
from sear.plugins.diagnosis import Diagnosis, Finding
from sear.reward.assessor import Assessor
from sear.settings import Settings


def test_a_good_answer_changes_the_diagnosis_and_so_the_work(toy, image, unaided, server):
    result = toy(llm_jobs="diagnosis", effort="thorough").restore(image)
    assert (unaided.diagnosis["rain"].severity, result.diagnosis["rain"].severity) == (0, 3)
    assert any("nudge" in steps for steps, _ in unaided.tried)
    assert set(result.trajectory) == {"lift", "scale", "dry"}
    assert (result.diagnoser, result.agenda_by, result.judge) == ("builtin+mllm:seer", "builtin", "artefacts")
    assert server.jobs == ["diagnosis"]
    assert toy().diagnose(image) == result.diagnosis


@pytest.mark.parametrize("upscale", [1, 2])
def test_low_resolution_is_never_the_models_call(toy, image, server, upscale):
    server.script = lambda _: server.says({"rain": 2, "low_resolution": 4 * (upscale == 1)})
    diagnosis = toy(upscale=upscale).diagnose(image)
    assert diagnosis["rain"].severity == 2
    assert diagnosis["low_resolution"].probability == upscale - 1


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.floats(0, 1), st.floats(0, 4))
def test_a_higher_rating_never_makes_a_fault_less_likely(probability, level):
    after = [merged(Finding(probability, level), rating).probability for rating in range(5)]
    assert after[0] <= probability + 1e-9 <= after[1] + 2e-9
    assert np.diff(after).min() > -1e-9
    assert after[2] >= 0.5
    assert after[0] >= 0.2 or probability < 0.5


def test_a_good_answer_changes_the_agenda(toy, image, unaided, server):
    server.script = lambda _: server.says({"order": ["dark", "noise"]})
    result = toy(llm_jobs="agenda", planner="greedy").restore(image)
    assert unaided.trajectory[0] == "lift"
    assert result.trajectory == ("scale", "lift")
    assert (result.diagnoser, result.agenda_by, result.judge) == ("builtin", "mllm:seer", "artefacts")
    assert server.jobs == ["agenda"]


def test_the_agenda_is_held_to_the_stages_on_offer(image, server):
    chances = {"noise": 0.9, "dark": 0.3, "haze": 0.6, "rain": 0.3, "low_resolution": 1.0}
    own = Agenda(tuple(Stage(task, chance, ()) for task, chance in chances.items()))
    diagnosis = Diagnosis({task: Finding(chance, 2) for task, chance in chances.items()})
    server.script = lambda _: server.says({"order": ["low_resolution", "rain", "jpeg", "haze", "rain"]})
    advisor = advisor_for(Settings(llm_model="seer", llm_url=server.url))(Proxy.of(to_tensor(image)), [])
    agenda = advisor.agenda(own, diagnosis, ["Dehazing first paid twice."])
    assert [stage.task for stage in agenda.stages] == ["rain", "haze", "noise", "low_resolution"]
    assert agenda.stages[2].moves[0] == Skip("noise")
    assert agenda.stages[2].probability < 0.5
    assert "Dehazing first paid twice." in server.requests[0].text
    assert "probability 0.60" in server.requests[0].text


def test_an_empty_agenda_drops_the_doubtful_stages(toy, image, unaided, server):
    server.script = lambda _: server.says({"order": []})
    result = toy(llm_jobs="agenda", effort="thorough").restore(image)
    assert any("nudge" in steps for steps, _ in unaided.tried)
    assert (result.agenda_by, [steps for steps, _ in result.tried if "nudge" in steps]) == ("mllm:seer", [])


def test_nothing_is_sent_when_there_is_nothing_to_decide(toy, image, server):
    toy(llm_jobs="agenda", only="noise").restore(image)
    toy(llm_jobs="none").restore(image)
    toy(steps="lift").restore(image)
    toy().diagnose(np.full_like(image, 90))
    toy().diagnose(image[:8])
    assert server.requests == []


def test_a_good_answer_changes_the_winner_and_each_pair_is_shown_both_ways(toy, image, unaided, server):
    result = toy(llm_jobs="judge").restore(image)
    assert (unaided.status, result.status) == ("restored", "unchanged")
    assert "mllm:seer" in result.judge
    shown = Counter(tuple(picture.tobytes() for picture in request.images) for request in server.requests)
    assert len(shown) >= 6
    assert all(count == shown[second, first] == 1 for (first, second), count in shown.items())


def test_the_model_alone_is_named_when_it_judged_every_pair(toy, image):
    result = toy(llm_jobs="judge", only="noise").restore(image).to_json()
    assert (result["judge"], result["llm_calls"], result["llm_tokens"]) == ("mllm:seer", 2, 2000)


@pytest.mark.parametrize("favourite", ["first", "second"])
def test_a_model_that_goes_by_position_changes_nothing_and_is_soon_dropped(
    toy, image, unaided, server, favourite
):
    server.script = lambda _: server.says({"better": favourite})
    result = toy(llm_jobs="judge").restore(image)
    assert (result.finalists, result.judge, result.llm_calls) == (unaided.finalists, "artefacts", 4)
    assert "followed the order of the pictures" in result.notes[0]


def test_where_the_model_sees_no_difference_artefacts_still_lose(toy, image, server, monkeypatch):
    monkeypatch.setattr(Assessor, "flaws", lambda assessor, trajectory: len(trajectory))
    server.script = lambda _: server.says({"better": "neither"})
    result = toy(llm_jobs="judge").restore(image)
    assert (result.status, result.judge) == ("unchanged", "artefacts")
    assert [note.endswith("the judge prefers the original") for note in result.notes] == [True, True]


def test_the_model_cannot_pick_what_the_reward_finds_harmful(toy, image, server):
    darker = Scorer(name="darker", score=lambda source, candidate: -float(candidate.crops.mean()), unit=0.005)
    server.script = lambda request: server.says(
        {"better": "first" if np.mean(request.images[0]) > np.mean(request.images[1]) else "second"}
    )
    result = toy(darker, llm_jobs="judge").restore(image)
    assert len(result.finalists) > 1
    assert result.status == "unchanged"


def test_all_three_jobs_work_with_an_enlargement(toy, image, server):
    result = toy(upscale=2).restore(image)
    assert result.trajectory[-1] == "double"
    assert server.jobs[:3] == ["diagnosis", "agenda", "judge"]
    assert (result.llm_calls, result.llm_tokens) == (len(server.jobs), 1000 * len(server.jobs))


def test_a_budget_that_ends_mid_tournament_leaves_no_half_pair(toy, image, server):
    result = toy(llm_max_calls=5).restore(image)
    assert server.jobs == ["diagnosis", "agenda", "judge", "judge"]
    assert result.judge == "artefacts+mllm:seer"
    assert result.notes == ("the MLLM did not judge all pairs: llm_max_calls (5) allows no more",)


@pytest.mark.parametrize(("budget", "calls"), [(100, 0), (1500, 1), (3000, 2), (7000, 6)])
def test_tokens_are_capped_for_each_photo(toy, image, budget, calls):
    restorer = toy(llm_max_tokens=budget)
    for result in (restorer.restore(image), restorer.restore(image)):
        assert (result.llm_calls, result.llm_tokens) == (calls, 1000 * calls)
        assert "llm_max_tokens" in result.notes[0]


@pytest.fixture
def dear(server):
    """A server that charges as gpt-4o-mini does."""

    def charging(request):
        status, body, headers = server.sensible(request)
        tiles = [math.ceil(image.width / 512) * math.ceil(image.height / 512) for image in request.images]
        body["usage"]["prompt_tokens"] = sum(2833 + 5667 * count for count in tiles) + len(request.text) // 4
        return status, body, headers

    server.script = charging
    return np.random.default_rng(0).integers(70, 90, (400, 600, 3), np.uint8)


def test_the_default_budget_lets_a_dear_model_judge_a_pair(toy, server, dear):
    result = toy().restore(dear)
    assert server.jobs == ["diagnosis", "agenda", "judge", "judge"]
    assert "mllm:seer" in result.judge
    assert result.llm_tokens <= Settings().llm_max_tokens


def test_what_one_job_cost_keeps_the_next_from_breaking_the_budget(toy, server, dear):
    assert toy(llm_max_tokens=30_000).restore(dear).llm_tokens <= 30_000
    assert server.jobs == ["diagnosis", "agenda"]


def test_tokens_are_estimated_when_the_server_counts_none(toy, image, server):
    def uncounted(request):
        status, body, headers = server.sensible(request)
        return status, body | {"usage": None}, headers

    server.script = uncounted
    result = toy(llm_max_tokens=3000).restore(image)
    assert 1000 < result.llm_tokens <= 3000
    assert "judge" not in server.jobs
