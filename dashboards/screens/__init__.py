"""One module a screen. Each opens with its finding, then the figure, then the table.

A new screen is a module with `draw(context)`, and a line in `dashboards.app.SCREENS`. A further panel on a screen is
one call of `widgets.show`.
"""
