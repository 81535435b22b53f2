"""The statuses with which the program exits."""

BAD_INPUT = 2
