"""The web page, and the routes that give it a job's overview, report and CSV."""
