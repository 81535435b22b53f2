"""The solve of one substep of one island: Newton's method on a sparse factor, and Gauss-Seidel for heaps."""
