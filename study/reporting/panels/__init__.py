"""What the dashboard, the report and the exports show. A panel is a figure with its table and its caption.

To add one, write a function that takes a `StudyView` and returns a `Panel`, or raises `NotAvailable`. One line then
puts it in each place that should have it: `catalogue.FIGURES` for the export command, `report.sections` for the
report, and a call of `show` on a screen of the dashboard.
"""
