"""What llvm-dwarfdump and gdb say of the variables of a real object file or program."""

import bisect
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field

import oracles

_ENTRY = re.compile(r"^0x[0-9a-f]+:( +)DW_TAG_(\w+)\n((?: +.*\n)*)", re.MULTILINE)
_ATTRIBUTE = re.compile(r"DW_AT_(\w+)\t\((.*(?:\n +(?!DW_AT_|\s).*)*)\)")
_RANGE = re.compile(r"\[(0x[0-9a-f]+), (0x[0-9a-f]+)\)")
_FIXED_ADDRESS = re.compile(r"DW_OP_addrx? \w+(, DW_OP_plus_uconst \w+)?")
_LINE_ROW = re.compile(r"^(0x[0-9a-f]{16}) +(\d+) +\d+ ", re.MULTILINE)


@dataclass
class _Entry:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def name(self):
        """Its name, or that of the entry that it is a copy of."""
        text = self.attributes.get("name") or self.attributes.get("abstract_origin", '""')
        return text.split('"')[1] if '"' in text else ""

    def number(self, attribute):
        return int(self.attributes.get(attribute, "0"), 0)

    @property
    def addresses(self):
        if "high_pc" in self.attributes:
            return set(range(self.number("low_pc"), self.number("high_pc")))
        return _addresses_in(self.attributes.get("ranges", ""))


def _addresses_in(text):
    """Returns the addresses in all the ranges that some text lists."""
    ranges = (range(int(start, 16), int(end, 16)) for start, end in _RANGE.findall(text))
    return {address for stretch in ranges for address in stretch}


def _dump(path, *options):
    command = [oracles.tool("llvm-dwarfdump"), *options, str(path)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _entries(path):
    """Returns each entry of an object file's DWARF by its offset."""
    entries, parents = {}, []
    for match in _ENTRY.finditer(_dump(path, "--debug-info")):
        depth = len(match[1]) // 2
        entry = _Entry(match[2], dict(_ATTRIBUTE.findall(match[3])))
        entries[match[0].partition(":")[0]] = entry
        del parents[depth:]
        if parents:
            parents[-1].children.append(entry)
        parents.append(entry)
    return entries


def readable_lines(path):
    """Returns the lines on which each variable of an object file has a location, in its scope.

    A key is the function, the calls as in the `inlined_at` column, the name and the line. A
    variable that has no location anywhere in its scope is left out, and so is a static one.
    """
    entries = _entries(path)
    rows = {
        int(address, 16): int(line)
        for address, line in _LINE_ROW.findall(_dump(path, "--debug-line"))
    }
    starts = sorted(rows)
    lines_of_variables = defaultdict(set)

    def origin_of(entry):
        return entries.get(entry.attributes.get("abstract_origin", "").split(" ")[0], entry)

    def members(scope, addresses):
        for child in scope.children:
            if child.tag == "lexical_block":
                yield from members(child, child.addresses)
            else:
                yield child, addresses

    def read_copy(function, entry, calls):
        line_at = {at: rows[starts[bisect.bisect_right(starts, at) - 1]] for at in entry.addresses}
        inside = list(members(entry, entry.addresses))
        for child, _ in inside:
            if child.tag == "inlined_subroutine":
                line, column = child.number("call_line"), child.number("call_column")
                line_at.update(dict.fromkeys(child.addresses, line))
                read_copy(function, child, (f"{origin_of(entry).name}:{line}:{column}", *calls))
        for child, scope in inside:
            location = child.attributes.get("location", "")
            if _FIXED_ADDRESS.fullmatch(location):
                continue
            if child.tag in ("variable", "formal_parameter") and (
                location or "const_value" in child.attributes
            ):
                covered = scope & _addresses_in(location) if _RANGE.search(location) else scope
                origin = origin_of(child)
                key = function, ", ".join(calls), origin.name, origin.number("decl_line")
                if covered:
                    lines_of_variables[key].update(line_at.get(address, 0) for address in covered)

    for entry in entries.values():
        if entry.tag == "subprogram" and entry.addresses:
            origin = origin_of(entry)
            read_copy(
                origin.attributes.get("linkage_name", "").strip('"') or origin.name, entry, ()
            )
    return dict(lines_of_variables)


def printed_at_each_instruction(program, function, folder):
    """Steps through a function's first call in gdb, one instruction at a time.

    Returns, for each line and each variable that gdb lists there, the texts that it printed.
    """
    script = folder / "commands.gdb"
    script.write_text(
        f"break *{function}\nrun\nset $return = *(void **)$sp\nwhile $pc != $return\n"
        "echo @@\\n\nframe\ninfo args\ninfo locals\nnexti\nend\n"
    )
    command = [oracles.tool("gdb"), "-nx", "-batch", "-iex", "set debuginfod enabled off"]
    done = subprocess.run(
        [*command, "-x", str(script), str(program)], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    printed = defaultdict(set)
    for stop in done.stdout.split("@@\n")[1:]:
        line = re.match(rf"#0 .*\b{function} .* at .*:(\d+)", stop)
        for name, value in re.findall(r"^(\w+) = (.*)", stop, re.MULTILINE) if line else ():
            printed[int(line[1]), name].add(value)
    return printed
