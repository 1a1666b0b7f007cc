"""Results for people: the terminal, the HTML report, figures and table files."""
