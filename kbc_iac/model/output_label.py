"""The label that starts each line of output, such as `acme: `, while environments are applied side by side."""

from contextvars import ContextVar

OUTPUT_LABEL: ContextVar[str] = ContextVar("output_label", default="")
