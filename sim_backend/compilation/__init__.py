"""What `sim_backend.compiled` adds to numba: a cache that is safe to trust, and progress."""
