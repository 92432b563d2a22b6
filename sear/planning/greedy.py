"""The baseline planner: the same problem, but always the step that looks best at once."""

from sear.planning.problem import Action, Node, Problem


def greedy(problem: Problem[Action]) -> Node[Action]:
    """Return a tree, as `mcts` does: of the complete sequences that were scored on the way."""
    root: Node[Action] = Node()
    complete: list[tuple[Action, ...]] = [] if problem.actions(()) else [()]
    prefix: tuple[Action, ...] = ()
    while options := [(*prefix, a) for a in problem.actions(prefix) if problem.viable((*prefix, a))]:
        complete += [option for option in options if not problem.actions(option)]
        prefix = max(options, key=problem.reward)
    for sequence in complete:
        root.add(sequence, problem.reward(sequence))
    return root
