"""Runs the jobs of a service: the supervisor, its processes, and one attempt at a job."""
