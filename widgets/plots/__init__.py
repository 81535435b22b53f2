"""Plots of signals over time. Only `chart` imports pyqtgraph, when the first plot is made."""
