"""The sparse matrix of an island: the order of elimination, and the factor."""
