"""The joint list: what every joint is doing, and a slider and an entry to command it."""
