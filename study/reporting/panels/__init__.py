"""What the dashboard, the report and the exports show: each exhibit is a picture with its table and its caption."""
