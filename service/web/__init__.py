"""The web page, and the overviews and previews that it shows."""
