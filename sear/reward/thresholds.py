"""The thresholds that planning and the judge set on a reward or a change, in its unit."""

# Decibels of reward
PRICE_OF_A_STEP = 0.08  # so that doing nothing, or less, wins near-ties
HEADROOM = {"fast": 1.0, "balanced": 2.0, "thorough": 6.0}  # a branch this far behind the leader is pruned
# For each factor of e in a step's work, beyond that of a megapixel through the built-in denoiser
PRICE_OF_WORK = {"fast": 0.6, "balanced": 0.3, "thorough": 0.0}
WORTH_A_REWRITE = 0.6  # in a mixed folder, beyond the price of the work
WORTH_A_FOLLOW_UP = 0.15  # of a step for what others left over or brought out
RELIEF = 2.0  # for each level by which a cure lowers what its own detector finds

# Root mean square of a change, where white is 1
WORTH_SEEING = 1.2 / 255  # in a mixed folder
# A photo of more megapixels than a screen is seen reduced, so its grain must be that much stronger to show.
# It may be looked at closely too, hence the limit.
SCREEN, MOST_REDUCED = 1.5, 2.2

# Shares
WORTH_BLENDING = 0.9  # A step of which no more than this was right is turned down.
HALF_WRONG = 0.5  # For a slight fault, a cure that is turned down this far is as likely to harm as to help.
LEAST_BLEND = 0.25  # One that is more wrong than this is better left out.

# The chance that a candidate is worse than the input
FIX_UNDER_HARM = 0.25  # From here it is only suggested, in a mixed folder.
SUGGEST_UP_TO_HARM = 0.5  # Above this it is left.

# Quality, from 0 to 100
POOR = 40  # Below this, a photo in which no degradation is named has its likeliest ones tried.
LIKELIEST = 3  # how many
GOOD = 63  # From here, what may be intended is taken to be, and gets no suggestion.

# Probabilities of a degradation
WORTH_A_TRY = 0.2  # It gets a stage on the agenda, beside one that is named.
NAMED = 0.5

# Artefacts, each in the unit of its measure. On training scenes the undamaged picture itself stays within
# each in over 99 cases of 100.
TOLERANCES = {
    "clipping": 0.2,
    "halos": 0.045,
    "colour shift": 0.06,
    "lost texture": 0.4,
    "lifted blacks": 0.2,
}
LOCAL_TOLERANCES = {"halos": 1.0, "lost texture": 0.45, "banding": 0.3, "lifted blacks": 0.2}
CLEARLY_LESS_FLAWED = 0.1  # in tolerances

# Work for each finalist, in megapixels through the built-in denoiser, of the scorers that join in unasked
JURY_COST = {"fast": 3.0, "balanced": 40.0, "thorough": float("inf")}
