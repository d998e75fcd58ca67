"""Configurations and flows, with their rows, variables, code, schedules, triggers and notifications."""
