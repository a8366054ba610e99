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


class SyntaxItem(NamedTuple):
    """A token, or a bracketed group, whose `word` is its opening bracket."""

    word: str
    start: int
    end: int
    inside: "tuple[SyntaxItem, ...]" = ()


class Operand(NamedTuple):
    """A value as it is written, and its type."""

    type: str
    text: str


def items_of(text: str) -> list[SyntaxItem]:
    """Splits some IR into tokens and bracketed groups, leaving out its comments."""
    items: list[SyntaxItem] = []
    enclosing: list[tuple[list[SyntaxItem], str, int]] = []
    for match in _ITEM.finditer(text):
        word = match[0]
        if word in _CLOSING:
            enclosing.append((items, word, match.start()))
            items = []
        elif enclosing and word == _CLOSING[enclosing[-1][1]]:
            outer, bracket, start = enclosing.pop()
            outer.append(SyntaxItem(bracket, start, match.end(), tuple(items)))
            items = outer
        elif word[0] != ";":
            items.append(SyntaxItem(word, *match.span()))
    return enclosing[0][0] if enclosing else items


class ItemReader:
    """A cursor over the items of some IR, or of one bracketed group in it."""

    def __init__(
        self, text: str, items: "list[SyntaxItem] | tuple[SyntaxItem, ...] | None" = None
    ) -> None:
        self.text = text
        self.items = items_of(text) if items is None else items
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        """Returns the next item's word, or one further `ahead`, without moving. "" is the end."""
        index = self.at + ahead
        return self.items[index].word if index < len(self.items) else ""

    def take(self) -> str:
        """Moves past the next item, and returns its word."""
        word = self.peek()
        self.at += 1
        return word

    def skip(self, word: str) -> bool:
        """Moves past the next item if it is this word, and returns whether it was."""
        is_next = self.peek() == word
        if is_next:
            self.at += 1
        return is_next

    def enter(self) -> "ItemReader":
        """Moves past the next item, which is a group, and returns a reader of its contents."""
        self.at += 1
        return ItemReader(self.text, self.items[self.at - 1].inside)

    def text_since(self, first: int) -> str:
        """Returns the text from the item at index `first` through the last item that was read."""
        last = min(self.at, len(self.items)) - 1
        return self.text[self.items[first].start : self.items[last].end]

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
        """Moves past a flag or an attribute, and any argument that it has."""
        word = self.take()
        if word in ("cc", "align") or self.peek() == "(":
            self.at += 1
        elif self.peek() == "=":
            self.at += 2

    def type(self) -> str:
        """Reads the next type, skipping any keywords before it. It returns "" if there is none."""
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
        """Reads the next value, skipping any attributes before it."""
        while self.peek() and not self.is_at_value:
            self.skip_keyword()
        first = self.at
        word = self.take()
        if word in _EXPRESSIONS:
            while (flag := self.take()) not in ("(", ""):
                if flag == "inrange":
                    # Its own parentheses are not the operands.
                    self.at += 1
        elif word == "asm":
            while self.take() not in (",", ""):
                pass
            self.at += 1
        elif word in _WRAPPERS or word == "!" or (word.startswith("!DI") and self.peek() == "("):
            self.at += 1
        return self.text_since(first) if word else ""

    def operand(self) -> Operand:
        """Reads a type and then a value."""
        kind = self.type()
        first = self.at
        if kind != "metadata":
            return Operand(kind, self.value())
        # It may wrap a typed value.
        while self.peek() not in (",", ""):
            self.at += 1
        return Operand(kind, self.text_since(first))

    def operands(self) -> list[Operand]:
        """Reads typed values, with commas between them, up to the end."""
        operands = []
        while self.peek() not in ("", "..."):
            operands.append(self.operand())
            self.skip(",")
        return operands


def constant_of(operand: Operand) -> int | float | None:
    """Returns an operand's value as a Python number, or None if it is no such constant."""
    kind, text = operand
    if text in ("true", "false"):
        return text == "true"
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        value = float(text)
        return float(struct.unpack("f", struct.pack("f", value))[0]) if kind == "float" else value
    if bits := _HEXADECIMAL.fullmatch(text):
        # No letter is a double, H is a half, and R is a bfloat: the top half of a float.
        code, digits = {
            "": (">d", bits[2].zfill(16)),
            "H": (">e", bits[2]),
            "R": (">f", f"{bits[2]}0000"),
        }[bits[1]]
        return float(struct.unpack(code, bytes.fromhex(digits))[0])
    return None


def split_at_operands(line: str) -> list[str]:
    """Splits a line after each operand, where it may be wrapped. The pieces add up to it."""
    return _COMMA_OPERAND.findall(line)


def without_module(instruction: str) -> str:
    """Tidies the text that LLVM prints for an instruction that is in no module."""
    return re.sub(r"<0x[0-9a-f]+>", "!{...}", instruction).replace(" addrspace(0)", "")
