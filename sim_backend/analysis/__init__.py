"""What is worked out from whole runs: the cable check, its convergence and its report."""
