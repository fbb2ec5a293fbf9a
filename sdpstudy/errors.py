"""The errors that are a user's to fix. The command line shows them without a traceback."""


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy."""


class ImpossibleCell(InputError):
    """Parameters that are each valid but cannot go together, such as more clusters than nodes.

    A study skips such a corner of its grid, and is refused only if no cell is left.
    """
