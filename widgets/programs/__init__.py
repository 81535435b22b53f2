"""Teaching targets and programs, running them, and showing how they went."""
