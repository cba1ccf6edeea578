"""What a test of the raters finds."""

from dataclasses import dataclass

from panelwise.ratings.diagnostics.residuals import Numbers
from panelwise.ratings.prediction import Floats


@dataclass(frozen=True)
class Finding:
    """One entry for each rater."""

    p: Floats
    """The chance that an honest rater would go this far. It is 1 where the test does not apply."""
    reviews: Numbers
    observed: Numbers
    expected: Numbers
