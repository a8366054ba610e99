"""Reads types and values from a line of IR, as LLVM prints it."""

import re
import struct
from typing import NamedTuple

from passexplorer.ir.names import NAME, STRING

_ITEM = re.compile(rf";.*|[%@$]{NAME}|[c!]?{STRING}|[!#]?[-+\w.$\\]+|\S")
_CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">"}
_TYPE_WORD = re.compile(
    r"i\d+|ptr|void|half|b?float|double|x86_(fp80|amx|mmx)|(ppc_)?fp128|label|token|metadata|target"
)
_SIMPLE_CONSTANTS = {"true", "false", "null", "none", "undef", "poison", "zeroinitializer"}
# These are followed by flags, and then by their operands in parentheses.
_EXPRESSIONS = {
    *("add", "sub", "mul", "shl", "xor", "and", "or", "icmp", "select", "getelementptr"),
    *("trunc", "zext", "sext", "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast"),
    *("extractelement", "insertelement", "shufflevector", "splat", "blockaddress", "ptrauth"),
}
_WRAPPERS = {"dso_local_equivalent", "no_cfi"}
_INTEGER = re.compile(r"-?\d+")
_DECIMAL = re.compile(r"[-+]?\d+\.\d*(e[-+]?\d+)?")
_HEXADECIMAL = re.compile(r"0x([HR]?)([0-9A-F]+)")
_COMMA_OPERAND = re.compile(r"(?:\[[^][]*]|.)+?(?:, |$)")


class Item(NamedTuple):
    """A token, or a bracketed group, whose `word` is its opening bracket."""

    word: str
    start: int
    end: int
    inside: "tuple[Item, ...]" = ()


class Operand(NamedTuple):
    """A value as it is written, and its type."""

    type: str
    text: str


def items_of(text: str) -> list[Item]:
    """The tokens and groups of some IR, without its comments."""
    items: list[Item] = []
    enclosing: list[tuple[list[Item], str, int]] = []
    for match in _ITEM.finditer(text):
        word = match[0]
        if word in _CLOSING:
            enclosing.append((items, word, match.start()))
            items = []
        elif enclosing and word == _CLOSING[enclosing[-1][1]]:
            outer, bracket, start = enclosing.pop()
            outer.append(Item(bracket, start, match.end(), tuple(items)))
            items = outer
        elif word[0] != ";":
            items.append(Item(word, *match.span()))
    return enclosing[0][0] if enclosing else items


class Reader:
    """Goes through the items of one text, or of a group in it."""

    def __init__(self, text: str, items: "list[Item] | tuple[Item, ...] | None" = None) -> None:
        self.text = text
        self.items = items_of(text) if items is None else items
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        """The next item's word, or "" at the end."""
        at = self.at + ahead
        return self.items[at].word if at < len(self.items) else ""

    def take(self) -> str:
        """Move past the next item, and return its word."""
        word = self.peek()
        self.at += 1
        return word

    def skip(self, word: str) -> bool:
        """Move past the next item if it is this word."""
        is_next = self.peek() == word
        self.at += is_next
        return is_next

    def enter(self) -> "Reader":
        """Move past the next item, a group, and return a reader of what it holds."""
        self.at += 1
        return Reader(self.text, self.items[self.at - 1].inside)

    def text_since(self, first: int) -> str:
        """The text of the items from this one up to the next."""
        return self.text[
            self.items[first].start : self.items[min(self.at, len(self.items)) - 1].end
        ]

    @property
    def is_at_type(self) -> bool:
        """Whether a type may begin here."""
        word = self.peek()
        return word[:1] in ("%", "[", "{", "<") or bool(_TYPE_WORD.fullmatch(word))

    @property
    def is_at_value(self) -> bool:
        """Whether a value may begin here."""
        word = self.peek()
        if word in _SIMPLE_CONSTANTS or word in _EXPRESSIONS or word in _WRAPPERS or word == "asm":
            return True
        return bool(word) and (word[0] in "%@![{<-+0123456789" or word.startswith('c"'))

    def skip_keyword(self) -> None:
        """Move past a flag or an attribute, and any argument that it has."""
        word = self.take()
        if word in ("cc", "align") or self.peek() == "(":
            self.at += 1
        elif self.peek() == "=":
            self.at += 2

    def type(self) -> str:
        """Read the next type, past any keywords before it. It is "" if there is none."""
        while self.peek() and not self.is_at_type:
            self.skip_keyword()
        first = self.at
        if not self.peek():
            return ""
        self.at += 2 if self.peek() == "target" else 1
        while self.peek() in ("addrspace", "*"):
            self.at += 2 if self.peek() == "addrspace" else 1
        return self.text_since(first)

    def value(self) -> str:
        """Read the next value, past any attributes before it."""
        while self.peek() and not self.is_at_value:
            self.skip_keyword()
        first, word = self.at, self.take()
        if word in _EXPRESSIONS:
            while (each := self.take()) not in ("(", ""):
                self.at += each == "inrange"
        elif word == "asm":
            while self.take() not in (",", ""):
                pass
            self.at += 1
        elif word in _WRAPPERS or word == "!" or (word.startswith("!DI") and self.peek() == "("):
            self.at += 1
        return self.text_since(first) if word else ""

    def operand(self) -> Operand:
        """Read a type and a value."""
        kind, first = self.type(), self.at
        if kind != "metadata":
            return Operand(kind, self.value())
        # It may wrap a typed value.
        while self.peek() not in (",", ""):
            self.at += 1
        return Operand(kind, self.text_since(first))

    def operands(self) -> list[Operand]:
        """Read typed values up to the end, with commas between them."""
        found = []
        while self.peek() not in ("", "..."):
            found.append(self.operand())
            self.skip(",")
        return found


def constant_of(operand: Operand) -> int | float | None:
    """The number that an operand is, if it is one that Python has a type for."""
    kind, text = operand
    if text in ("true", "false"):
        return text == "true"
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        value = float(text)
        return float(struct.unpack("f", struct.pack("f", value))[0]) if kind == "float" else value
    if bits := _HEXADECIMAL.fullmatch(text):
        code, digits = {
            "": (">d", bits[2].zfill(16)),
            "H": (">e", bits[2]),
            "R": (">f", f"{bits[2]}0000"),
        }[bits[1]]
        return float(struct.unpack(code, bytes.fromhex(digits))[0])
    return None


def split_at_operands(line: str) -> list[str]:
    """The pieces between which a long line may be broken. Joined, they are the line."""
    return _COMMA_OPERAND.findall(line)


def without_module(instruction: str) -> str:
    """Tidies what LLVM prints of an instruction that is in no module."""
    return re.sub(r"<0x[0-9a-f]+>", "!{...}", instruction).replace(" addrspace(0)", "")
