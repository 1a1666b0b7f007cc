"""The figures, as Altair charts, for the dashboard, the report and files alike.

Each is drawn from a frame that can be tested without drawing. Users' names are only ever data values, never
field names or expressions.
"""
