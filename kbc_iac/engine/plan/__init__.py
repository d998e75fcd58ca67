"""Compares the desired resources with the live ones to make a plan. Uses no network, disk, clock or console."""
