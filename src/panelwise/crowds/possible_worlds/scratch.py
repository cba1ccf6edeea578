"""The rows of the scratch array in which a point is evaluated."""

from panelwise.crowds.possible_worlds.variant import MOST_EXTRA_SIGNALS, MOST_OPTIONS

_SIGNALS = MOST_OPTIONS + MOST_EXTRA_SIGNALS
_MATRIX, _VIEWS = _SIGNALS * MOST_OPTIONS, 2 * MOST_OPTIONS
_MINDS = _VIEWS * _SIGNALS
CHOSEN = 0
"""Where `evaluate` finds a 1 for the world under which it scores respondents, and 0 for the others."""
TOTAL = CHOSEN + MOST_OPTIONS
PASSING = TOTAL + MOST_OPTIONS
"""Room for one value a signal or world, which no function expects to last."""
GAIN = PASSING + _SIGNALS
"""What full expertise adds to each cell of the signal matrix."""
DENSITY = GAIN + _MATRIX
SHARES_OFFSET = DENSITY + _MINDS
KNOWN_PRIOR = SHARES_OFFSET + _MINDS
KNOWN_MATRIX = KNOWN_PRIOR + _VIEWS * MOST_OPTIONS
FAVOURING = KNOWN_MATRIX + _VIEWS * _MATRIX
BELIEF = FAVOURING + _VIEWS * MOST_OPTIONS**2
VOTE = BELIEF + _MINDS * MOST_OPTIONS + 5  # The gaps keep busy rows from sharing a cache set.
SHARES = VOTE + _MINDS * MOST_OPTIONS + 5
CONFIDENCE_OFFSET = SHARES + _MINDS * MOST_OPTIONS + 5
SCRATCH = CONFIDENCE_OFFSET + _MINDS * MOST_OPTIONS
