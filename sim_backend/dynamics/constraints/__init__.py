"""One file for each kind of constraint. Each turns its law into rows (`rows.py`), and records what they did."""
