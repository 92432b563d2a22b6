"""The planners that P-MCTS is measured against."""

from sear.planning.problem import Action, Node, Problem


def greedy(problem: Problem[Action]) -> Node[Action]:
    """Always the step that looks best at once. The tree holds the complete sequences that were scored."""
    root: Node[Action] = Node()
    complete: list[tuple[Action, ...]] = [] if problem.actions(()) else [()]
    prefix: tuple[Action, ...] = ()
    while options := [(*prefix, a) for a in problem.actions(prefix) if problem.viable((*prefix, a))]:
        complete += [option for option in options if not problem.actions(option)]
        prefix = max(options, key=problem.reward)
    for sequence in complete:
        root.add(sequence, problem.reward(sequence))
    return root


def fixed(problem: Problem[Action]) -> tuple[Action, ...]:
    """Always the likeliest action that works, unjudged."""
    prefix: tuple[Action, ...] = ()
    while (
        action := next((a for a in problem.actions(prefix) if problem.viable((*prefix, a))), None)
    ) is not None:
        prefix = (*prefix, action)
    return prefix
