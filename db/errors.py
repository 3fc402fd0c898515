"""Expected failures. Each message is one line that says what to do."""


class BarometerError(Exception):
    """Something outside the program failed."""

    exit_status = 1


class InputError(BarometerError):
    """A file, option or setting cannot be used."""

    exit_status = 2
