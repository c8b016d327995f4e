"""Where tile-opt differs from tosa-opt on purpose. docs/tosa.md gives the reasons."""

from .forms import Case
from .targets import Target


def explain(case: Case, target: Target, we_accept: bool) -> str | None:
    if case.op == "reshape_block_scaled" and not we_accept and (target.version == "1.0" or not target.profiles):
        return "reshape_block_scaled needs version 1.1 and a profile"
    if case.op in ("concat", "row_gather") and case.label.startswith("i16") and we_accept:
        return "either of two ways to move i16 is enough"
    if case.op == "row_gather_block_scaled" and case.label.endswith("*x") and target.level == "8k" and not we_accept:
        return "level 8k holds for row_gather_block_scaled"
    return None
