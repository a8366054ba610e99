"""Works out what a pass was given, where its banner does not say."""

from passexplorer.ir.dumps import DumpContents
from passexplorer.runners.log import layout, pass_names
from passexplorer.runners.log.banners import UNNAMED_LOOP, Banner, BannerEvent, PassUnit
from passexplorer.runners.log.module import LoggedModule
from passexplorer.store.schema import Scope

_LOOP_PASS_MANAGERS = ("PassManager<Loop,", "PassManager<llvm::Loop,")


class UnitFinder:
    """Works out the unit (module, SCC, function or loop) that each pass ran on.

    Passes go over one function at a time, so earlier banners tell which is the current one.
    """

    def __init__(self) -> None:
        self.function = ""
        self._last: dict[Scope, PassUnit] = {}

    def of(self, banner: Banner, contents: DumpContents, module: LoggedModule) -> PassUnit | None:
        """The unit that a banner's pass ran on, or None if the log does not show it."""
        unit = self._guess(banner, contents, module)
        if unit and unit.scope == Scope.LOOP and not unit.functions:
            unit = unit._replace(functions=(self.function,) if self.function else ())
        if unit:
            self._last[unit.scope] = unit
            if len(unit.functions) == 1:
                self.function = unit.functions[0]
        return unit

    def _guess(
        self, banner: Banner, contents: DumpContents, module: LoggedModule
    ) -> PassUnit | None:
        """The unit that a banner, its dump and the pass's usual scope suggest."""
        unit, shown = banner.unit, tuple(contents.functions)
        if contents.is_machine_code:
            is_module = len(shown) > 1 or (unit and unit.scope == Scope.MODULE)
            return PassUnit(Scope.MODULE) if is_module else PassUnit(Scope.MACHINE, shown)
        if unit and unit.scope == Scope.CGSCC and shown and contents.module_id is None:
            return PassUnit(Scope.CGSCC, shown)
        if unit and unit.scope != Scope.FUNCTION:
            return unit
        # A banner has nothing for a function that has only a number.
        if unit and unit.functions == ("",) and len(shown) == 1:
            return PassUnit(Scope.FUNCTION, shown)
        if unit and banner.is_legacy and banner.event is BannerEvent.UNCHANGED:
            return unit._replace(scope=Scope.MACHINE)
        if unit and (banner.is_legacy or shown == unit.functions):
            return unit
        usual = pass_names.scope_of(banner.class_name, banner.argument)
        if banner.class_name.startswith(_LOOP_PASS_MANAGERS):
            usual = Scope.LOOP
        if unit:
            # From LLVM 15 to 17, a loop goes by its header's name alone.
            is_loop = usual == Scope.LOOP and (not shown or unit.functions[0] not in shown)
            if contents.loop or (is_loop and not module.function(unit.functions[0])):
                return PassUnit(Scope.LOOP, (), unit.functions[0])
            return unit
        if banner.event is BannerEvent.INVALIDATED:
            return self._last.get(Scope.CGSCC if usual == Scope.CGSCC else Scope.LOOP)
        if contents.loop:
            return PassUnit(Scope.LOOP, (), UNNAMED_LOOP)
        if contents.module_id is not None or (len(shown) > 1 and usual != Scope.CGSCC):
            return PassUnit(Scope.MODULE)
        if not shown:
            return None
        return PassUnit(Scope.CGSCC if usual == Scope.CGSCC else Scope.FUNCTION, shown)

    def function_holding_loop(self, contents: DumpContents, module: LoggedModule) -> str:
        """The name of the function that has most of a dumped loop's code, or "" if none has."""
        assert contents.loop
        shares, parts = {}, layout.parts_of_loop(contents.loop)
        for name in (self.function, *reversed(module.globals)):
            if (function := module.function(name)) and not function.is_machine_code:
                shares[name] = function.share_of(parts, module.host)
                if shares[name] > 0.75:
                    break
        best = max(shares, key=shares.__getitem__, default="")
        self.function = best if shares.get(best, 0) > 0.4 else ""
        return self.function
