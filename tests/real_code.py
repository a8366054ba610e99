"""Large programs, most from real libraries: Debian's libstb-dev and nlohmann-json3-dev."""

import functools
import sys
from pathlib import Path

import passexplorer as px

# Where `make test` unpacks the headers if it may not install them.
_INCLUDE = f"-I{Path(sys.prefix, 'debian/usr/include')}"
_STB = "#define STB_IMAGE_IMPLEMENTATION\n#include <stb/stb_image.h>\n"
_JSON = """
#include <nlohmann/json.hpp>
std::string tally(const std::string &text) {
  auto document = nlohmann::json::parse(text);
  document["count"] = document.size();
  return document.dump(2);
}
"""
_CONTAINERS = """
#include <map>
#include <string>
struct Shape { virtual ~Shape() {} virtual int sides() const = 0; };
struct Square : Shape { int sides() const override { return 4; } };
int tally(std::map<std::string, int> &seen, const char *word) {
  try { return seen[word] += Square().sides(); } catch (...) { return -1; }
}
"""
_REGEX = """
#include <regex>
bool matches(const std::string &text, const char *pattern) {
  return std::regex_search(text, std::regex(pattern));
}
"""
_SOURCES = {
    "stb": (_STB, "c", ["-g0"]),
    "stb-g": (_STB, "c", ["-g"]),
    "json": (_JSON, "c++", ["-g0"]),
    "regex-g": (_REGEX, "c++", ["-g"]),
    "rects": ("#define STB_RECT_PACK_IMPLEMENTATION\n#include <stb/stb_rect_pack.h>\n", "c", []),
    "truetype": (
        "#define STB_TRUETYPE_IMPLEMENTATION\n#include <stb/stb_truetype.h>\n",
        "c",
        ["-g0"],
    ),
    "vorbis": ("#include <stb/stb_vorbis.h>\n", "c", ["-g0"]),
    # Small enough to check every step of.
    "bmp-g": (_STB, "c", ["-g", "-DSTBI_ONLY_BMP", "-DSTBI_NO_STDIO", "-DSTBI_NO_LINEAR"]),
    "containers": (_CONTAINERS, "c++", ["-fdiscard-value-names"]),
}


@functools.cache
def real(name):
    """Returns one of the `_SOURCES` as a program of IR, so that its runs are opt's."""
    text, language, args = _SOURCES[name]
    return px.from_source(px.from_source(text, language, args=[_INCLUDE, *args]).ir)


def source_of(name, folder):
    """Writes one of the `_SOURCES` in a folder. Returns its path, and the -I for its headers."""
    text, language, _ = _SOURCES[name]
    path = folder / f"{name}.{'c' if language == 'c' else 'cpp'}"
    path.write_text(text)
    return path, _INCLUDE


@functools.cache
def real_trace(name, level="O2"):
    """Returns the trace of a real program at one level. It is made once in each process."""
    return px.run(real(name), f"default<{level}>")


def many_loops(count):
    """Returns a program of one function with `count` small loops, one after another."""
    body = "".join(
        f"for (int i = 0; i < n; i++) if (a[i] > {k}) s += g(a[i] ^ {k});\n" for k in range(count)
    )
    source = f"int g(int);\nint f(int *a, int n) {{ int s = 0;\n{body}return s; }}"
    return px.from_source(px.from_source(source, "c").ir)


def many_printfs(count):
    """Returns a program of `count` functions, for each of which instcombine adds a global."""
    functions = "".join(f'void f{k}(void) {{ printf("line {k}\\n"); }}\n' for k in range(count))
    return px.from_source(f"int printf(const char *, ...);\n{functions}", "c", args=["-g0"])
