"""Finds the functions that the inliner has deleted, which no dump of an SCC shows."""

from passexplorer.ir.dumps import DumpContents
from passexplorer.runners.log.banners import Banner, BannerEvent
from passexplorer.store.schema import Scope


class Deletions:
    """Follows one compilation's banners, to tell when a function may have gone unseen.

    Only a walk over the call graph and a module pass can delete one. After a walk, a dump of the
    module settles which are left. So does a function pipeline: -print-changed has a banner for
    its pass manager on every function, even on one whose passes are all skipped.
    """

    def __init__(self) -> None:
        # The slot by which functions may have been deleted, until the log shows which ones were.
        self.slot: int | None = None
        self._is_in_walk = self._has_manager = False
        # The functions that a banner has named since the last module pass, and before it.
        self._named: set[str] = set()
        self._named_earlier: set[str] = set()

    @property
    def is_in_doubt(self) -> bool:
        """Whether a function may have been deleted since the log last showed which remain."""
        return self._is_in_walk or self.slot is not None

    def follow(
        self, banner: Banner, contents: DumpContents, slot: int
    ) -> tuple[set[str], int] | None:
        """Take in the next banner. `slot` is the slot before the banner's step.

        At the end of a function pipeline, returns the functions that it did not visit, and the slot
        at which they were deleted.
        """
        if banner.is_legacy or not banner.unit:
            if contents.module_id is not None:
                self._is_in_walk, self.slot = False, None
            return None
        scope, unvisited = banner.unit.scope, None
        if scope == Scope.CGSCC:
            self._is_in_walk = True
        elif scope == Scope.FUNCTION:
            self._named.update(banner.unit.functions)
            self._has_manager |= banner.class_name.startswith("PassManager<")
        elif scope == Scope.MODULE:
            has_visited_every_function = (
                self._has_manager and banner.class_name == "ModuleToFunctionPassAdaptor"
            )
            if self._is_in_walk or banner.event is BannerEvent.FILTERED:
                self.slot = slot
            elif has_visited_every_function and self.slot is not None:
                unvisited, self.slot = (self._named_earlier - self._named, self.slot), None
            self._named_earlier |= self._named
            self._named, self._is_in_walk, self._has_manager = set(), False, False
        if contents.module_id is not None or (scope == Scope.MODULE and contents.functions):
            self.slot = None
        return unvisited
