"""What the package raises and warns of."""


class ModelError(Exception):
    """A fault in a model, its data or a file. The message names the site and the line, if any."""


class FitWarning(UserWarning):
    """A reason to doubt a fit, or a part that it lacks."""
