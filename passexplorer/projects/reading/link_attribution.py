"""Gives each file its share of what a link with link-time optimisation did.

Under ThinLTO each file is a module of its own. Under full LTO there is one module, and a function
belongs to the file that defined it. What belongs to no file is the link's own.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from passexplorer.projects.orders import BitcodeUnit, Ownership
from passexplorer.projects.reading.remarks import real_path
from passexplorer.projects.reading.stages import MachineFunction, ObjectCode, StageReport
from passexplorer.projects.reading.summarising import summary_of
from passexplorer.projects.summary import BACK_END, FileSummary, original_symbol

# The key of the link's own share.
_LINK = ""


class _Shares:
    """The stages and the machine code of each unit, by its name."""

    def __init__(self, units: Mapping[str, BitcodeUnit]) -> None:
        self.stages = defaultdict[str, list[StageReport]](list)
        self.functions = defaultdict[str, list[MachineFunction]](list)
        # Under full LTO, it is not known whose data is whose.
        self.data_bytes: dict[str, int | None] = {}
        self._by_object = {unit.object_name: name for name, unit in units.items()}
        self._by_source = defaultdict[str, list[str]](list)
        self._by_symbol = defaultdict[str, list[str]](list)
        for name, unit in units.items():
            self._by_source[real_path(unit.ownership.main_file)].append(name)
            for symbol in unit.symbols:
                self._by_symbol[symbol].append(name)

    def unit_of_module(self, module: str) -> str:
        """Return the unit of a module such as "0-a.o" or "libx.a(0-a.o at 120)"; or `_LINK`."""
        member = module.rpartition("/")[2]
        if member.endswith(")"):
            member = member.partition("(")[2].rpartition(" at ")[0]
        return self._by_object.get(member, _LINK)

    def unit_of_function(self, symbol: str, compiled_file: str = "") -> str:
        """Return the unit that defined a function of the merged module; or `_LINK` if unsure."""
        of_source = self._by_source.get(real_path(compiled_file), []) if compiled_file else []
        if len(of_source) == 1:
            return of_source[0]
        names = self._by_symbol.get(symbol) or self._by_symbol.get(original_symbol(symbol), [])
        if of_source:
            # One source is compiled several times, as under other macros.
            names = [name for name in names if name in of_source]
        return names[0] if len(names) == 1 else _LINK

    def split_stage(self, stage: StageReport, unit_of: Callable[[str], str]) -> None:
        """Give each unit its functions' part of a stage. The passes' rows stay the link's."""
        parts = defaultdict[str, StageReport](
            lambda: stage._replace(passes=[], functions=[], remarks=[])
        )
        for function in stage.functions:
            parts[unit_of(function.symbol)].functions.append(function)
        for remark in stage.remarks:
            parts[unit_of(remark.function)].remarks.append(remark)
        link_part = parts[_LINK]
        del parts[_LINK]
        seconds_left = stage.seconds
        for name, part in parts.items():
            seconds = sum(function.seconds for function in part.functions)
            self.stages[name].append(part._replace(seconds=seconds))
            seconds_left -= seconds
        self.stages[_LINK].append(link_part._replace(seconds=seconds_left, passes=stage.passes))

    def split_code(self, code: ObjectCode, unit_of: Callable[[str], str]) -> None:
        """Give each unit its functions among those of the merged module."""
        for function in code.functions:
            owners = filter(None, map(unit_of, function.symbols))
            self.functions[next(owners, _LINK)].append(function)


def _modules_of(objects: Sequence[ObjectCode], stages: Sequence[StageReport]) -> list[str | None]:
    """Return the module that each object was made of, by their functions; None if it has none."""
    modules_by_symbol = defaultdict(list)
    for stage in stages:
        for function in stage.functions if stage.stage == BACK_END else ():
            modules_by_symbol[function.symbol].append(stage.module)
    modules: list[str | None] = []
    taken: set[str | None] = set()
    for code in objects:
        symbols = (symbol for function in code.functions for symbol in function.symbols)
        votes = Counter(module for symbol in symbols for module in modules_by_symbol[symbol])
        modules.append(next((name for name, _ in votes.most_common() if name not in taken), None))
        taken.add(modules[-1])
    return modules


def _share_surveyed(
    shares: _Shares, stages: Sequence[StageReport], objects: Sequence[ObjectCode]
) -> None:
    """Share out the stages that our plugin saw in the linker, and the objects that they made."""
    merged_stages = [stage for stage in stages if not shares.unit_of_module(stage.module)]
    owners = {
        function.symbol: shares.unit_of_function(function.symbol, function.compiled_file)
        for stage in merged_stages
        for function in stage.functions
    }
    for stage in stages:
        if name := shares.unit_of_module(stage.module):
            shares.stages[name].append(stage)
        else:
            shares.split_stage(stage, lambda symbol: owners.get(symbol, _LINK))
    for code, module in zip(objects, _modules_of(objects, stages), strict=True):
        name = shares.unit_of_module(module or "")
        shares.data_bytes[name] = (shares.data_bytes.get(name) or 0) + (code.data_bytes or 0)
        if name:
            shares.functions[name] += code.functions
        else:
            shares.split_code(code, lambda symbol: owners.get(symbol, _LINK))


def summaries_of_link(
    stages: Sequence[StageReport],
    objects: Sequence[ObjectCode],
    program: ObjectCode,
    units: Mapping[str, BitcodeUnit],
    cpu_seconds: float,
) -> dict[str, FileSummary]:
    """Return what a link did for each unit, and under "" what it did for none.

    `objects` are those that the linker made of bitcode. If it could not load our plugin there are
    no `stages`, and only the program's own symbols tell of the code.
    """
    shares = _Shares(units)
    if stages:
        _share_surveyed(shares, stages, objects)
        # The linker may still drop a function that nothing uses.
        kept = {symbol for function in program.functions for symbol in function.symbols}
        for functions in shares.functions.values():
            functions[:] = [function for function in functions if kept & set(function.symbols)]
    else:
        compiled = frozenset().union(*(unit.symbols for unit in units.values()))
        functions = [
            function
            for function in program.functions
            if not compiled.isdisjoint({*function.symbols, *map(original_symbol, function.symbols)})
        ]
        shares.split_code(ObjectCode(functions, None), shares.unit_of_function)
    summaries = {}
    for name in (*units, _LINK):
        code = ObjectCode(shares.functions[name], shares.data_bytes.get(name))
        ownership = units[name].ownership if name else Ownership("/")
        summaries[name] = summary_of(shares.stages[name], code, ownership, None)
    seconds_of_units = sum(summaries[name].seconds or 0 for name in units)
    summaries[_LINK] = summaries[_LINK]._replace(seconds=max(cpu_seconds - seconds_of_units, 0))
    return summaries
