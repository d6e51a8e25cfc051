"""An error that says which option would settle it."""

from collections.abc import Callable

Fix = tuple[str, object]  # an option of `read_file`, and a value for it


class OptionError(ValueError):
    """A table that cannot be read, or can be read in two ways, with the options that settle it.

    Parameters
    ----------
    problem : str
        What is wrong, and where.
    *fixes : (option, value)
        Alternatives, by the names of `read_file`'s options.

    Examples
    --------
    >>> error = OptionError("'1,234' is unclear.", ("decimal", "."), ("decimal", ","))
    >>> print(error)
    '1,234' is unclear. Set decimal='.' or decimal=','.
    >>> print(error.worded(lambda option, value: f"--{option} '{value}'"))
    '1,234' is unclear. Set --decimal '.' or --decimal ','.
    """

    def __init__(self, problem: str, *fixes: Fix) -> None:
        super().__init__(problem, *fixes)
        self.problem = problem
        self.fixes = fixes

    def __str__(self) -> str:
        return self.worded(lambda option, value: f"{option}={value!r}")

    def worded(self, spell: Callable[[str, object], str]) -> str:
        """The message, with each fix as ``spell(option, value)`` writes it."""
        if not self.fixes:
            return self.problem
        choices = " or ".join(spell(option, value) for option, value in self.fixes)
        return f"{self.problem} Set {choices}."
