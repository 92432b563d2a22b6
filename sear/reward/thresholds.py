"""Every threshold that the engine sets on a reward or a change, in its unit."""

# Decibels of reward
PRICE_OF_A_STEP = 0.08  # so that doing nothing, or less, wins near-ties
HEADROOM = {"fast": 1.0, "balanced": 2.0, "thorough": 6.0}  # a branch this far behind the leader is pruned
WORTH_A_REWRITE = 0.0  # in a mixed folder
RELIEF = 2.0  # for each level by which a cure lowers what its own detector finds

# Root mean square of a change, where white is 1
UNCHANGED = 0.3 / 255
WORTH_SEEING = 0.5 / 255  # in a mixed folder

# Shares
WORTH_BLENDING = 0.9  # A step of which no more than this was right is turned down.

# Probabilities of a degradation
WORTH_A_TRY = 0.2  # It gets a stage on the agenda, beside one that is named.
NAMED = 0.5
