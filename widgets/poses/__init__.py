"""Named poses, and sequences of them."""
