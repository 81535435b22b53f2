"""The console: a line to type commands into, with history and completion, under what they have answered."""
