"""Work that takes many steps, such as playing a table."""
