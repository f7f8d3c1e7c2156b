"""What becomes of one architecture."""

import contextlib

import jax

import functorch_lite as fl
from tools.architectures import models, timm_models
from tools.architectures.comparing import TOLERANCE, summary


def all_kinds() -> list[str]:
    return [*models.classes(), *(f"timm/{family}" for family in timm_models.families())]


def verdict(kind: str, only_builds: bool = False) -> tuple[str, str]:
    """The result, and its details. `torch.export` is tried only on a model that raises here."""
    library, _, name = kind.rpartition("/")
    try:
        case = (timm_models if library else models).case_for(name)
    except models.NotBuilt as error:
        return "not built", str(error)
    if only_builds:
        return "built", case.note
    note = f"; {case.note}" if case.note else ""
    try:
        try:
            worst = case.error()
        except fl.Error as error:
            if "x64 flag" not in str(error):
                raise
            with jax.enable_x64():  # as the error's hint says
                worst, note = case.error(), f"; with the x64 flag{note}"
    except Exception as error:
        return "raises" if case.can_export() else "not exportable", summary(error) + note
    if not worst <= TOLERANCE:
        with contextlib.suppress(Exception):  # a model that has no float64 form stays wrong
            for reference in case.references:
                reference.refine(case.model)
            worst, note = case.error(), f"; against float64, and {worst:.1e} against float32{note}"
    return "matches" if worst <= TOLERANCE else "wrong", f"{worst:.1e}{note}"
