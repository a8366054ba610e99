"""IEEE 754 arithmetic on bit patterns, in any binary format, by exact fractions.

Results are rounded to the nearest, and to even on a tie. Every NaN result is the format's
`quiet_nan`.
"""

import math
from fractions import Fraction
from typing import NamedTuple

# A finite number is a Fraction. An infinity or a NaN is a float.
_Number = Fraction | float


class FloatFormat(NamedTuple):
    """A binary format. As in SMT-LIB, `precision` counts the hidden bit."""

    exponent_bits: int
    precision: int

    @property
    def width(self) -> int:
        """How many bits a number has."""
        return self.exponent_bits + self.precision

    @property
    def sign_bit(self) -> int:
        """The pattern of minus zero."""
        return 1 << (self.width - 1)

    @property
    def quiet_bit(self) -> int:
        """The bit that is set in a quiet NaN, and clear in a signalling one."""
        return 1 << (self.precision - 2)

    @property
    def infinity(self) -> int:
        """The pattern of plus infinity."""
        return ((1 << self.exponent_bits) - 1) << (self.precision - 1)

    @property
    def quiet_nan(self) -> int:
        """The pattern of the positive quiet NaN that has no payload."""
        return self.infinity | self.quiet_bit

    @property
    def least_exponent(self) -> int:
        """The power of two that is the smallest positive number."""
        return 3 - (1 << (self.exponent_bits - 1)) - self.precision

    def is_negative(self, pattern: int) -> bool:
        """Returns whether a pattern's sign bit is set."""
        return pattern >= self.sign_bit

    def decode(self, pattern: int) -> _Number:
        """Returns the number that a pattern stands for."""
        sign = -1 if self.is_negative(pattern) else 1
        magnitude = pattern % self.sign_bit
        if magnitude >= self.infinity:
            return sign * math.inf if magnitude == self.infinity else math.nan
        steps = max((magnitude >> (self.precision - 1)) - 1, 0)
        significand = magnitude - (steps << (self.precision - 1))
        return sign * significand * Fraction(2) ** (self.least_exponent + steps)

    def encode(self, number: _Number, zero_is_negative: bool = False) -> int:
        """Returns the pattern that is nearest to a number."""
        if number != number:
            return self.quiet_nan
        if number == 0:
            return self.sign_bit if zero_is_negative else 0
        sign = self.sign_bit if number < 0 else 0
        if number in (math.inf, -math.inf):
            return sign | self.infinity
        size = abs(Fraction(number))
        power = size.numerator.bit_length() - size.denominator.bit_length()
        if size < Fraction(2) ** power:
            power -= 1
        steps = max(power - self.precision + 1 - self.least_exponent, 0)
        significand = round(size / Fraction(2) ** (self.least_exponent + steps))
        return sign | min((steps << (self.precision - 1)) + significand, self.infinity)


def _sign_only(number: _Number) -> float:
    """Returns 1, 0 or -1 for a finite number, which is all that counts beside an infinity."""
    if isinstance(number, float):
        return number
    return float((number > 0) - (number < 0))


def _product(left: _Number, right: _Number) -> _Number:
    """Returns the exact product."""
    if isinstance(left, float) or isinstance(right, float):
        return _sign_only(left) * _sign_only(right)
    return left * right


def _sum(left: _Number, right: _Number) -> _Number:
    """Returns the exact sum."""
    if isinstance(left, float) or isinstance(right, float):
        return _sign_only(left) + _sign_only(right)
    return left + right


def add(form: FloatFormat, left: int, right: int) -> int:
    """Returns the sum."""
    return form.encode(_sum(form.decode(left), form.decode(right)), form.is_negative(left & right))


def multiply(form: FloatFormat, left: int, right: int) -> int:
    """Returns the product."""
    product = _product(form.decode(left), form.decode(right))
    return form.encode(product, form.is_negative(left ^ right))


def fused_multiply_add(form: FloatFormat, left: int, right: int, addend: int) -> int:
    """Returns `left * right + addend`, rounded once."""
    total = _sum(_product(form.decode(left), form.decode(right)), form.decode(addend))
    return form.encode(total, form.is_negative((left ^ right) & addend))


def divide(form: FloatFormat, left: int, right: int) -> int:
    """Returns the quotient."""
    divisor = form.decode(right)
    inverse: _Number
    if divisor == 0:
        inverse = -math.inf if form.is_negative(right) else math.inf
    elif divisor in (math.inf, -math.inf):
        inverse = Fraction(0)
    else:
        inverse = 1 / divisor
    return form.encode(_product(form.decode(left), inverse), form.is_negative(left ^ right))


def remainder(form: FloatFormat, left: int, right: int) -> int:
    """Returns the remainder as C's fmod does: it has the sign of the dividend."""
    dividend = form.decode(left)
    divisor = form.decode(right)
    if isinstance(dividend, float) or divisor == 0 or divisor != divisor:
        return form.quiet_nan
    if isinstance(divisor, float):
        return left
    return form.encode(dividend - math.trunc(dividend / divisor) * divisor, form.is_negative(left))


def square_root(form: FloatFormat, pattern: int) -> int:
    """Returns the square root."""
    number = form.decode(pattern)
    if number != number or number < 0:
        return form.quiet_nan
    if isinstance(number, float) or number == 0:
        return pattern
    scale = 1 << (form.precision - form.least_exponent)
    scaled = int(number * scale * scale)
    root = math.isqrt(scaled)
    # Half a unit more stands for the digits that were cut off, so that a tie is a true tie.
    halves = 2 * root if root * root == scaled else 2 * root + 1
    return form.encode(Fraction(halves, 2 * scale))


def round_to_integer(form: FloatFormat, mode: str, pattern: int) -> int:
    """Rounds to a whole number, by one of SMT-LIB's modes: RNE, RNA, RTP, RTN or RTZ."""
    number = form.decode(pattern)
    if isinstance(number, float):
        return form.encode(number)
    if mode == "RNA":
        whole = math.trunc(number + Fraction(1 if number > 0 else -1, 2))
    elif mode == "RNE":
        whole = round(number)
    elif mode == "RTZ":
        whole = math.trunc(number)
    else:
        whole = math.ceil(number) if mode == "RTP" else math.floor(number)
    return form.encode(Fraction(whole), form.is_negative(pattern))
