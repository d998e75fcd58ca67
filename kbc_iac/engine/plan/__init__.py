"""Desired and live in, a plan out. Same input, same plan: no network, disk, clock or console."""
