"""The main window: its start, its docks, its focus and its status bar. Importing this package loads no Qt."""
