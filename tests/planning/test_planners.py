"""Toy problems with known optima; not one image."""

import random
from itertools import product

from sear.execution.prefixes import PrefixCache
from sear.planning.baselines import greedy
from sear.planning.mcts import mcts
from sear.planning.problem import Problem


def stages(options, reward, viable=lambda prefix: True):
    return Problem(lambda p: options[len(p)] if len(p) < len(options) else [], viable, reward)


def delayed_pay_off(prefix):
    """Digging looks worst at first, and pays only when followed by the right step."""
    if prefix == ("dig", "mine"):
        return 10
    return sum({"rest": 2, "dig": -30, "walk": 1, "mine": 0, "sell": 1}[action] for action in prefix)


DELAYED = stages([["rest", "walk", "dig"], ["sell", "mine"]], delayed_pay_off)


def test_greedy_misses_a_delayed_pay_off_that_search_finds():
    assert greedy(DELAYED).ranked()[0] == ("rest", "sell")
    assert mcts(DELAYED, 6).ranked()[0] == ("dig", "mine")


def test_search_scores_only_complete_sequences_and_each_once():
    asked = []
    tree = mcts(stages(["abc", "de", "fg"], lambda p: asked.append(p) or 0.0), 1000)
    assert sorted(asked) == list(product("abc", "de", "fg"))
    assert tree.closed
    assert tree.visits == 12


def share_of_the_optimum(seed):
    rng = random.Random(seed)
    options = [[(stage, i) for i in range(5)] for stage in range(4)]
    worth = {action: rng.random() for stage in options for action in stage}
    tree = mcts(stages(options, lambda p: sum(map(worth.get, p))), 80, seed=seed)
    return tree.best / sum(max(map(worth.get, stage)) for stage in options)


def test_search_usually_finds_the_optimum_in_80_of_625_sequences():
    shares = [share_of_the_optimum(seed) for seed in range(40)]
    assert shares.count(1) >= 28  # blind sampling would find about 5
    assert min(shares) > 0.8


def test_a_step_that_is_not_viable_is_never_followed():
    tree = mcts(stages(["ab", "cd"], lambda p: "".join(p) == "ac", lambda p: p != ("a",)), 100)
    assert sorted(tree.ranked()) == [("b", "c"), ("b", "d")]
    assert not tree.children["a"].children


def test_a_branch_that_cannot_catch_up_is_pruned():
    problem = stages(["ab", "cdefgh"], lambda p: 5.0 * (p[0] == "a"))
    assert mcts(problem, 100).children["b"].visits == 6
    assert mcts(problem, 100, headroom=1).children["b"].visits == 1


def test_dead_ends_everywhere_give_no_answer():
    problem = stages(["ab"], len, lambda prefix: False)
    assert mcts(problem, 10).ranked() == greedy(problem).ranked() == []


def test_the_seed_fixes_the_tree():
    problem = stages(["abcd", "efgh", "ijkl"], lambda p: random.Random("".join(p)).random())
    assert mcts(problem, 30, seed=3) == mcts(problem, 30, seed=3) != mcts(problem, 30, seed=4)


def test_the_cache_computes_a_prefix_once_and_stays_bounded():
    computed = []
    cache = PrefixCache("", lambda p: computed.append(p) or cache[p[:-1]] + p[-1], capacity=3)
    assert [cache[tuple(word)] for word in ("ab", "ac", "ab")] == ["ab", "ac", "ab"]
    assert len(computed) == 3
    assert cache[tuple("xyz")] == "xyz"
    assert cache[("a",)] == "a"
    assert computed.count(("a",)) == 2
