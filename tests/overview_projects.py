"""A small build folder for the tests of a project's overview."""

import json

# Neither a file's name nor an error's text may be read as markup.
MARKUP = "<img src=x onerror=hit=1>"
BROKEN = f"tools/{MARKUP}.c"
FILL = """\
void opaque(int);

void fill(int *a, int n) {
  for (int i = 0; i < n; i++) a[i] = 3 * i;
}

void report(int *a, int n) {
  for (int i = 0; i < n; i++)
    opaque(a[i]);
}
"""
SOURCES = {
    "core/fill.c": FILL,
    "core/twice.c": "int twice(int x) { return 2 * x; }\n",
    "core2/mix.c": "unsigned mix(unsigned h, unsigned k) { return (h ^ k >> 3) * 31 % (k | 1); }\n",
    BROKEN: f'int broken(void) {{ return missing + *"{MARKUP}"; }}\n',
}


def write_build_folder(root):
    """Writes the sources below a folder, and returns the folder of their compile_commands.json."""
    entries = []
    for number, (name, text) in enumerate(SOURCES.items()):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
        words = ["clang", "-O2", "-g", "-c", name, "-o", f"build/{number}.o"]
        entries.append({"directory": str(root), "file": name, "arguments": words})
    (root / "build").mkdir()
    (root / "build/compile_commands.json").write_text(json.dumps(entries))
    return root / "build"
