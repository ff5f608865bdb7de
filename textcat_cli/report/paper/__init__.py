"""The paper's tables and figures, ours beside theirs."""

from textcat_cli.report.paper.assembly import sections

__all__ = ["sections"]
