"""What a test of the raters finds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from panelwise.ratings.prediction import Floats


@dataclass(frozen=True)
class Finding:
    """One entry for each rater."""

    p: Floats
    """The chance that an honest rater would go this far. It is 1 where the test does not apply."""
    reviews: Floats | NDArray[np.intp]
    observed: Floats
    expected: Floats
