"""The order that measures one Rust crate."""

from passexplorer.engine.limits import Limits
from passexplorer.projects.orders import CrateOrder, LinkedCrate, Ownership
from passexplorer.toolchains.crate_builds import CrateUnit
from passexplorer.toolchains.crate_surveys import surveyed_crate


def _ownership(source: str, is_own: bool) -> Ownership:
    return Ownership(source, is_own_unit=is_own, follows_inlining=True)


def order_for_crate(unit: CrateUnit, limits: Limits) -> tuple[CrateOrder, tuple[str, ...]]:
    """Return the run of rustc that measures a crate, and notes on its figures."""
    surveyed = surveyed_crate(unit, limits)
    libraries = None
    if surveyed.libraries is not None:
        libraries = {
            stem: LinkedCrate(library.name, _ownership(library.source, library.is_own))
            for stem, library in surveyed.libraries.items()
        }
    order = CrateOrder(
        surveyed.process,
        _ownership(unit.source, unit.is_own),
        surveyed.leaves_code_to_link,
        surveyed.is_merged,
        libraries,
    )
    return order, surveyed.notes
