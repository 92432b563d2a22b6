"""From a diagnosis to a decision: the agenda, P-MCTS, the candidates, and `decision`, which alone chooses."""
