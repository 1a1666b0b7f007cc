"""One module a screen. Each opens with its finding, then the figure, and has the details on request.

A new screen is a module with `draw(context)`, and a line in `dashboards.app.SCREENS`. A further panel on a screen is
one call of `panels.show`. A control and what it changes go into a function with the decorator `widgets.part`.
"""
