"""Schedules: studies that repeat on a cron line, and the answers that they keep."""
