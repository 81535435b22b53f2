"""The report on a run's cables: one HTML file, with no script and nothing to fetch."""

from sim_backend.analysis.report.page import check_name, report_html, write_report

__all__ = ["check_name", "report_html", "write_report"]
