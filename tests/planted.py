"""Programs with a planted fault, whose line ends with the comment "fault"."""

import struct
import sys
from pathlib import Path

from compilers import write_files
from oracles import CASES

import passexplorer as px

PLANTED = CASES / "planted"
_LOADS_IMAGES = """
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define KEEP(array) __asm__ volatile("" : : "r"(array) : "memory")
#include "stb_image.h"
"""
_MAIN = """
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>
#include "stb_image.h"

static unsigned char file[1024];
static void give_up(int signal) { _exit(0); }

int main(int count, char **names) {
  signal(SIGVTALRM, give_up);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, %d}}, NULL);
  for (int n = 1; n < count; n++) {
    int size = fread(file, 1, sizeof file, fopen(names[n], "rb")), width, height;
    unsigned char *pixels = stbi_load_from_memory(file, size, &width, &height, NULL, 3);
    unsigned sum = 0;
    for (int i = 0; pixels && i < width * height * 3; i++)
      sum = sum * 31 + pixels[i];
    printf("%%s %%u\\n", pixels ? "loaded" : stbi_failure_reason(), sum);
  }
}
"""
_DECLARES_LOADER = "static void    *stbi__bmp_load("
# For each kind of fault: some text of stb_image.h, and what takes the place of its last occurrence.
STB_FAULTS = {
    "overflow": ("return a <= INT_MAX/b;", "return a * b / b == a; // fault"),
    "aliasing": (
        "static stbi__uint32 stbi__get32le(stbi__context *s)\n{",
        "__attribute__((noinline))\n"
        "static int join(stbi__uint32 *whole, stbi__uint16 *halves, int low, int high) {\n"
        "   *whole = high << 16;\n"
        "   halves[0] = low; // fault\n"
        "   return *whole;\n"
        "}\n"
        "int (*volatile joining)(stbi__uint32 *, stbi__uint16 *, int, int) = join;\n"
        "static stbi__uint32 stbi__get32le(stbi__context *s)\n{\n"
        "   stbi__uint32 word, low = stbi__get16le(s), high = stbi__get16le(s) & 0x7fff;\n"
        "   return joining(&word, (stbi__uint16 *) &word, low, high);",
    ),
    "uninitialised": (
        "flip_vertically = ((int) s->img_y) > 0;",
        "int marker;\n"
        "   if ((int) s->img_y < 0) marker = 0x1234567;\n"
        "   flip_vertically = 1;\n"
        "   if (marker == 0x1234567) flip_vertically = 0; // fault",
    ),
    "scope": (
        "flip_vertically = ((int) s->img_y) > 0;",
        "volatile stbi_uc *is_upward;\n"
        "   { volatile stbi_uc flags[2048]; flags[0] = 1; is_upward = flags; KEEP(flags); }\n"
        "   { volatile stbi_uc zeros[2048]; zeros[0] = 0; KEEP(zeros); }\n"
        "   flip_vertically = *is_upward; // fault",
    ),
    "bounds": (
        "return (int) ((unsigned) v * mul_table[bits]) >> shift_table[bits];",
        "static const unsigned factors[5] = {33, 33, 33, 33, 33};\n"
        "   return (int) (v * factors[bits]) >> shift_table[bits]; // fault",
    ),
    "null": (
        "if (stbi__bmp_test(s))  return stbi__bmp_load(s,x,y,comp,req_comp, ri);",
        "   if (stbi__bmp_test(s)) return stbi__bmp_load(s,x,y,comp,req_comp, ri); // fault",
    ),
    "shift": (
        "return z + (stbi__get8(s) << 8);",
        "int bits = 40;\n   return z + (stbi__get8(s) << bits); // fault",
    ),
    "loop": (
        "flip_vertically = ((int) s->img_y) > 0;",
        "flip_vertically = ((int) s->img_y) > 0;\n"
        "   for (unsigned row = s->img_x; row != 1; row *= row) {} // fault",
    ),
}


def fault_line(path):
    """Returns the number of the line that is marked as a file's fault."""
    lines = Path(path).read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if line.endswith("// fault")]
    return number


def project_of(folder, files, command):
    """Writes some files in a folder, and returns the project of a command there."""
    write_files(folder, files)
    return px.project(command, cwd=folder, measure=False)


def planted_project(name, compiler="clang", options="-O2"):
    """Returns the project of one of the small programs."""
    return px.project(f"{compiler} {options} {name}.c", cwd=PLANTED, measure=False)


def _bitmap(width, height, pixels):
    """Returns a BMP file with 16 bits for each pixel."""
    header = struct.pack("<IiiHH6I", 40, width, height, 1, 16, *[0] * 6)
    return b"BM" + struct.pack("<III", 54 + len(pixels), 0, 54) + header + pixels


def stb_project(folder, fault=None, compiler="clang"):
    """Returns a program that loads images with a copy of stb_image, and the command to run it."""
    roots = Path("/"), Path(sys.prefix, "debian")
    header = next(filter(Path.exists, (root / "usr/include/stb/stb_image.h" for root in roots)))
    text = header.read_text()
    if fault:
        old, new = STB_FAULTS[fault]
        before, is_there, after = text.rpartition(old)
        assert is_there
        text = before + new + after
    if fault == "null":
        text = text.replace(_DECLARES_LOADER, f"__attribute__((nonnull)) {_DECLARES_LOADER}")
    (folder / "small.bmp").write_bytes(_bitmap(4, 4, bytes(range(7, 231, 7))))
    (folder / "huge.bmp").write_bytes(_bitmap(65536, 65536, b""))
    microseconds = 20_000 if fault == "loop" else 0
    files = {"stb_image.h": text, "images.c": _LOADS_IMAGES, "main.c": _MAIN % microseconds}
    return project_of(folder, files, f"{compiler} -O2 -w main.c images.c"), "{} small.bmp huge.bmp"
