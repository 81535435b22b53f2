"""Files that hold data about a model: saved states, poses and tables."""
