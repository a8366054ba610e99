"""Builds that are made of a compiler's line or of a database, held against the real build."""

import json
import pickle
import shlex
import subprocess

import pytest
from compilers import clang_words, files_in, output_of, write_files
from oracles import tool

import passexplorer as px
from passexplorer.building.program_runs import run_program
from passexplorer.building.read_files import ChangedFilesError
from passexplorer.building.workshop import Workshop
from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.toolchains.build import Archive, BuildError, UnitObject
from passexplorer.toolchains.single_builds import build_of_compilation
from passexplorer.toolchains.table import build_for

CLANG = shlex.join(clang_words())
FILES = {
    "main.c": '#include <stdio.h>\nint scale(int);\nint main(void) { printf("%d", scale(6)); }\n',
    "scale.c": '#include "factor.h"\nint scale(int x) { return x * FACTOR; }\n',
    "factor.h": "#ifndef FACTOR\n#define FACTOR 7\n#endif\n",
}


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "my project", FILES)


def printed_by(build, args=()):
    with Workshop(build) as shop:
        return run_program([shop.program(args)], build.folder).output.decode()


def write_database(folder, commands):
    entries = [
        {"directory": str(folder), "file": shlex.split(command)[-1], "command": command}
        for command in commands
    ]
    (folder / "compile_commands.json").write_text(json.dumps(entries))


def test_objects_and_program_have_the_bytes_of_the_real_build(folder):
    flags = "-O2 -g -MD -Werror"
    line = f"{CLANG} {flags} -c main.c scale.c && {CLANG} main.o scale.o -lm -o app"
    before = files_in(folder)
    build = pickle.loads(pickle.dumps(build_for(line, folder)))
    with Workshop(build) as shop:
        program = shop.program().read_bytes()
        objects = {unit.output: shop.compile(unit).path.read_bytes() for unit in build.units}
        assert shop.program() == shop.link()
        assert (shop.compile_count, shop.link_count) == (2, 1)
    assert not shop.folder.exists()
    assert files_in(folder) == before
    subprocess.run(line, shell=True, cwd=folder, check=True)
    assert objects == {str(path): path.read_bytes() for path in folder.glob("*.o")}
    assert program == (folder / "app").read_bytes()


def test_a_line_may_mix_every_kind_of_input(folder):
    more = {
        "main.c": "int printf(const char *, ...), scale(int), two(void), three(void), four(void);\n"
        'extern int one;\nint main(void) { printf("%d", scale(one + two() + three() + four())); }',
        "one.S": "#define ONE 1\n.data\n.globl one\none: .long ONE\n",
        "two.txt": "int two(void) { return sizeof('2') / 2; }",
        "three.cpp": "extern \"C\" int three() { return sizeof('3') * 3; }",
        "four.c": "int four(void) { return 4; }",
        "flags.rsp": "-DFACTOR=10 -I 'no such.c' scale.c",
    }
    write_files(folder, more)
    output_of(*clang_words("-c", "four.c"), cwd=folder)
    line = f"ccache {CLANG} -Werror main.c -x c two.txt -x none one.S three.cpp four.o @flags.rsp"
    build = build_for(line, folder)
    assert [unit.name for unit in build.units] == ["main.c", "two.txt", "three.cpp", "scale.c"]
    assert [unit.name for unit in build.other_units] == ["one.S"]
    assert "one.S" in build.notes[0]
    assert build.unit_for("two.txt").compilation(DEFAULT_LIMITS).language == "c"
    assert printed_by(build) == "100"


def test_clang_runs_in_the_place_of_gcc_and_says_so(folder):
    build = build_for("gcc -O2 -fipa-pta -Wlogical-op -Werror main.c scale.c -o app", folder)
    [note] = build.units[0].notes(DEFAULT_LIMITS)
    assert "without -fipa-pta" in note
    assert printed_by(build) == "42"
    assert printed_by(build.replace(compiler=tool("clang-14"), args="-DFACTOR=2")) == "12"


def test_replacing_reaches_cxx_and_the_link(folder):
    main = '#include <cstdio>\nextern "C" int scale(int);\nint main() { int *p = new int(6);\n'
    main += 'std::printf("%d %d", scale(*p), __clang_major__); delete p; }'
    write_files(folder, {"main.cpp": main})
    line = "clang -O2 -c scale.c && clang++ -O2 -c main.cpp && ar rcs libs.a scale.o && "
    build = build_for(f"{line}clang++ main.o -L. -ls", folder)
    assert build.link.inputs == [
        UnitObject("main.cpp"),
        Archive(str(folder / "libs.a"), (UnitObject("scale.c"),)),
    ]
    older = build.replace(compiler=tool("clang-19"), args=["-std=c++20", "-flto"])
    assert older.unit_for("main.cpp").compilation(DEFAULT_LIMITS).llvm_major == 19
    with Workshop(older) as shop:
        program = shop.program()
        assert run_program([program]).output == b"42 19"
        assert b"scale\0" not in program.read_bytes()
    overflowing = build.replace(args=["-fsanitize=undefined", "-DFACTOR=2000000000"])
    with Workshop(overflowing) as shop:
        assert b"signed integer overflow" in run_program([shop.program()]).errors


def test_a_database_takes_its_link_from_the_user(folder):
    commands = [
        f"{CLANG} -O2 -o main.o -c main.c",
        f"{CLANG} -O2 -o scale.o -c scale.c",
        f"{CLANG} -O2 -DFACTOR=3 -o other.o -c scale.c",
    ]
    write_database(folder, commands)
    build = build_for(folder, folder.parent)
    assert [unit.name for unit in build.units] == [
        "main.c",
        "scale.c (scale.o)",
        "scale.c (other.o)",
    ]
    with pytest.raises(px.InputError, match="link="):
        printed_by(build)
    build = build_for(folder, folder.parent, link=f"{CLANG} main.o other.o")
    assert build.unit_for("scale.c").name == "scale.c (other.o)"
    assert printed_by(build) == "18"
    with pytest.raises(px.InputError, match="takes none of the objects"):
        build_for(folder, folder, link="clang nothing.o")

    # An archive on disk is known by its members, and is made anew.
    subprocess.run(f"{commands[1]} && ar rcs lib.a scale.o", shell=True, cwd=folder, check=True)
    build = build_for(
        folder, folder, link=f"{CLANG} main.o -Wl,--whole-archive,lib.a,-no-whole-archive"
    )
    assert printed_by(build, ["-DFACTOR=2"]) == "12"


def test_a_file_that_changes_gives_no_mixed_build(folder):
    build = build_for(f"{CLANG} main.c scale.c", folder)
    scale = build.unit_for("scale.c")
    with Workshop(build) as shop:
        shop.compile(scale)
        write_files(folder, {"factor.h": FILES["factor.h"]})
        shop.compile(scale, ["-O1"])
        write_files(folder, {"factor.h": "#define FACTOR 8\n", "main.c": FILES["main.c"] + "\n"})
        with pytest.raises(ChangedFilesError, match=r"factor\.h changed"):
            shop.compile(scale, ["-O2"])
        with pytest.raises(ChangedFilesError, match=r"main\.c changed"):
            shop.link()


def test_a_failure_has_the_words_of_the_tool(folder):
    with Workshop(build_for(f"{CLANG} main.c", folder)) as shop:
        with pytest.raises(BuildError, match=r"(?s)Linking a\.out failed.*scale"):
            shop.program()
        with pytest.raises(BuildError, match="cannot find -lmissing"):
            shop.link(args=["-lmissing"])
        with pytest.raises(BuildError, match="generates that file") as raised:
            shop.program(["-include", "config.h"])
    assert pickle.loads(pickle.dumps(raised.value)).unit == "main.c"


def test_one_file_is_built_as_it_was_loaded(folder):
    write_files(folder, {"one.c": '#include "factor.h"\nint main(void) { return FACTOR; }'})
    compilation = px.load(folder / "one.c").compilation
    write_files(folder, {"one.c": "broken", "factor.h": "#define FACTOR 9"})
    with Workshop(build_of_compilation(compilation)) as shop:
        assert run_program([shop.program()]).status == 7


@pytest.mark.parametrize(
    ("command", "keywords", "message"),
    [
        ("clang -O2 -c", {}, "names no source file"),
        ("opt -O2 a.ll", {}, "is not a project"),
        ("clang main.c && ld main.o", {}, "ld cannot be a part of the build"),
        ("clang main.c", {"target": "app"}, "CMake or Meson"),
        ("clang -c main.c", {"link": "clang -c scale.c"}, "links nothing"),
        ("clang -c main.c", {"link": "clang main.o", "target": "app"}, "only one of them"),
        (".", {}, r"has no compile_commands\.json"),
    ],
)
def test_a_wrong_command_is_explained(folder, command, keywords, message):
    with pytest.raises(px.InputError, match=message):
        build_for(command, folder, **keywords)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"compiler": "gcc"}, "not a clang"),
        ({"compiler": "clang-3"}, "was not found"),
        ({"args": ["other.c"]}, r"cannot have other\.c"),
        ({"args": [3]}, "a list of words"),
    ],
)
def test_a_wrong_replacement_is_explained(folder, change, message):
    with pytest.raises(px.InputError, match=message):
        build_for("clang main.c scale.c", folder).replace(**change)
