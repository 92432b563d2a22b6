import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import memory_questions, memory_wordings
from sear.memory import Memory
from sear.memory.questions import ask
from sear.memory.questions.question import read
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import Episode


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("known")) as memory:
        yield memory, memory_questions.fill(memory)


def test_nine_in_ten_answers_are_right_in_wordings_that_the_reader_was_not_tuned_on(known):
    memory, faults = known
    quizzes = list(memory_questions.quizzes(memory_wordings.UNTUNED, faults, 90))
    wrong = [quiz.text for quiz in quizzes if not quiz.is_right(ask(memory, quiz.text))]
    assert len(wrong) <= 9, wrong


@pytest.mark.parametrize(
    ("question", "status", "finding"),
    [
        ("Should I be dehazing before denoising?", "answered", ("haze", "noise")),
        ("Which tool is best for denoising?", "answered", ("denoise",)),
        ("What works for blurry photos?", "answered", ("refocus", "unshake")),
        ("What works for haze without noise?", "answered", ("dehaze",)),
        ("How many hazy photos have you seen?", "answered", ("12",)),
        ("What works for noise 7?", "no evidence", ()),
        ("Is denoise better than dehaze?", "false premise", ()),
        ("What works for haze and darkness?", "no evidence", ()),
        ("Does dejpeg go before or after dehaze?", "no evidence", ()),
        ("What time is it?", "not understood", ()),
        ("", "not understood", ()),
    ],
)
def test_kinds_of_question(known, question, status, finding):
    answer = ask(known[0], question)
    assert (answer.status, answer.finding) == (status, finding)


@pytest.mark.parametrize("question", ["Does dehaze help with noise?", "Is denoise good for haze?"])
def test_a_tool_gets_no_credit_for_another_fault(known, question):
    assert ask(known[0], question).agrees is False


def test_a_tie_is_no_advice_and_one_win_is_a_win(tmp_path):
    tried = {("denoise", "brighten"): 2.02, ("brighten", "denoise"): 2.0, ("degrain", "brighten"): 2.05}
    tools = {"denoise": ("noise", "1"), "degrain": ("noise", "1"), "brighten": ("dark", "1")}
    damage, memory = Fingerprint({"noise": (0.9, 2.0), "dark": (0.9, 2.0)}), Memory(tmp_path)
    for tool, verdict in [("denoise", "accepted")] * 3 + [("degrain", "accepted"), ("denoise", "rejected")]:
        won = {"steps": (tool, "brighten"), "rewards": (1.0, 1.0), "verdict": verdict}
        memory.insert(
            Episode(reward="r", tools=tools, damage=damage, route="search", tried=(*tried.items(),), **won)
        )
    for question in (
        "Should I denoise after I brighten?",
        "Is degrain better than denoise?",
        "In what order?",
    ):
        answer = ask(memory, question)
        assert (answer.agrees, answer.text.startswith("No clear difference")) == (None, True)
    assert ask(memory, "Does degrain ever win?").agrees


def test_an_empty_store_guesses_nothing(tmp_path):
    questions = (
        "What works for noise?",
        "What does denoise change?",
        "What goes wrong?",
        "haze or rain first?",
    )
    assert {ask(Memory(tmp_path), question).status for question in questions} == {"no evidence"}


WORDS = ["why", "before", "first", "not", "denoise", "wavelet", "haze", "blur", "<0>", "3", ",", "(", "since"]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS) | st.text("aé7 .:'-\\*", max_size=4), max_size=8))
def test_any_text_gets_an_answer_and_every_finding_cites_real_episodes(known, words):
    memory, faults = known
    answer = ask(memory, " ".join(words))
    assert set(answer.episodes) <= faults.keys()
    assert answer.episodes or answer.status != "answered"


def test_low_light_is_darkness_and_light_rain_is_slight():
    assert read("light rain in low light", {}, "motion_blur").faults == {"rain": (1,), "dark": (1, 2, 3, 4)}
