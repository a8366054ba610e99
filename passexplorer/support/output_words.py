"""Splits a line of a program's output into words, so that one which varies can be left out."""

import re

# A number with its point, or a time of day, is one word.
WORD = re.compile(r"(?:\w|(?<=\d)[.:,](?=\d))+|\S")
