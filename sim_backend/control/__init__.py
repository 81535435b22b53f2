"""Controllers: what turns inputs into the values of signals, once a step."""
