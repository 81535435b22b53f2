"""xacro, expanded without running any code of the file."""
