"""The one reader of users' tables, behind the command line, Python and uploads."""
