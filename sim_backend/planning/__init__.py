"""Finding paths in joint space that are free of collisions."""
