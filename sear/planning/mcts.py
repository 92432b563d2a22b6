"""Pruning-aware Monte Carlo tree search. Only the final reward of a complete sequence is ever used."""

import math
import random
from collections.abc import Sequence

from sear.planning.problem import Action, Node, Problem

_EXPLORATION = 0.12
_WIDENING = 0.5
_RANDOM_ROLLOUT = 0.1


def mcts(
    problem: Problem[Action], rollouts: int, *, seed: int = 0, headroom: float = math.inf
) -> Node[Action]:
    """Search, and return the tree.

    `headroom` is the most that other endings are believed to add to a branch's best reward: a branch
    further behind the leader than that is pruned.
    """
    root: Node[Action] = Node()
    rng, rewards = random.Random(seed), list[float]()
    leader: tuple[Action, ...] = ()
    while len(rewards) < rollouts and not root.closed:
        path = _select(problem, root, rewards)
        if _roll_out(problem, path, leader, rng):
            rewards.append(problem.reward(path[-1].prefix))
            leader = path[-1].prefix if rewards[-1] > root.best else leader
            for node in path:
                node.back_up(rewards[-1])
        path[-1].closed = True
        for node in reversed(path[:-1]):
            behind = node.visits > 0 and node.best + headroom < root.best
            node.closed = behind or not (_untried(problem, node) or _open(node))
    return root


def _select(problem: Problem[Action], root: Node[Action], rewards: list[float]) -> list[Node[Action]]:
    """Descend by UCT to a node that may widen, and expand its likeliest untried action."""
    path = [root]
    while True:
        node = path[-1]
        untried, children = _untried(problem, node), _open(node)
        if untried and (not children or len(node.children) < 1 + node.visits**_WIDENING):
            return [*path, node.child(untried[0])]
        if not children:
            return path
        path.append(max(children, key=lambda child: _uct(child, node.visits, rewards)))


def _uct(node: Node[Action], parent_visits: int, rewards: list[float]) -> float:
    if not node.visits:
        return math.inf
    # Rewards are exact, not samples, so a branch's best says more than its mean.
    value = 0.8 * node.best + 0.2 * node.total / node.visits
    rescaled = (value - min(rewards)) / (max(rewards) - min(rewards) or 1)
    return rescaled + _EXPLORATION * math.sqrt(math.log(parent_visits) / node.visits)


def _roll_out(
    problem: Problem[Action], path: list[Node[Action]], leader: Sequence[Action], rng: random.Random
) -> bool:
    """Extend `path` to a complete sequence; False at a dead end.

    It mostly finishes as the leader did, so that the reward shows the effect of the one new choice.
    """
    while not path[-1].prefix or problem.viable(path[-1].prefix):
        actions = problem.actions(path[-1].prefix)
        if not actions:
            return True
        followed = next((action for action in leader if action in actions), actions[0])
        path.append(
            path[-1].child(rng.choice(actions) if leader and rng.random() < _RANDOM_ROLLOUT else followed)
        )
    return False


def _untried(problem: Problem[Action], node: Node[Action]) -> list[Action]:
    return [action for action in problem.actions(node.prefix) if action not in node.children]


def _open(node: Node[Action]) -> list[Node[Action]]:
    return [child for child in node.children.values() if not child.closed]
