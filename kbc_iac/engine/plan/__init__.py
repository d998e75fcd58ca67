"""Desired and live in, a plan out. Same input, same plan: no network, disk, clock or console."""

from kbc_iac.engine.plan.planner import make_plan

__all__ = ["make_plan"]
