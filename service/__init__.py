"""The server, its jobs, the command line and the client."""
