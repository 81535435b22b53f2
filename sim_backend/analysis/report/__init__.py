"""The report on a run's cables: one HTML file, with no script and nothing to fetch."""

from sim_backend.analysis.report.page import report_html, write_report

__all__ = ["report_html", "write_report"]
