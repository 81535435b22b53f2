"""Entry points, the command line and the main window. Importing this package loads no Qt."""
