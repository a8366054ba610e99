"""Build folders that real CMake and Meson have configured, held against their own builds."""

import os
import shlex
from pathlib import Path

import pytest
from compilers import clang_words, files_in, output_of, write_files
from oracles import TOOLS, tool

import passexplorer as px
from passexplorer.building.program_runs import run_program
from passexplorer.building.workshop import Workshop
from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.toolchains.table import build_for

FILES = {
    "app/main.c": 'int add(int), scale(int);\nint main(void) { printf("%d", add(scale(6))); }\n',
    "app/common.h": "#include <stdio.h>\n",
    "app/tool.c": "int add(int);\nint main(void) { return add(0); }\n",
    "add.c": "int add(int x) { return x + ADDED; }\n",
    "scale.c": "#ifndef FACTOR\n#define FACTOR 7\n#endif\nint scale(int x) { return x * FACTOR; }",
    "made.in": "int main(void) { return 0; }\n",
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.24)
        project(demo C)
        add_library(add STATIC add.c)
        target_compile_definitions(add PRIVATE ADDED=100)
        add_library(scale SHARED scale.c)
        set_target_properties(scale PROPERTIES VERSION 1.2 SOVERSION 1)
        add_subdirectory(app)
        add_custom_command(OUTPUT made.c
            COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/made.in made.c)
        add_executable(generated made.c)
    """,
    "app/CMakeLists.txt": """
        add_executable(app main.c)
        set_target_properties(app PROPERTIES OUTPUT_NAME "the app")
        target_precompile_headers(app PRIVATE common.h)
        target_link_libraries(app add scale)
        add_executable(tool tool.c ../add.c)
        target_compile_definitions(tool PRIVATE ADDED=5)
        add_custom_command(TARGET tool POST_BUILD COMMAND echo done > done.txt || true)
    """,
    "meson.build": """
project('demo', 'c')
add = static_library('add', 'add.c', c_args: '-DADDED=100')
scale = shared_library('scale', 'scale.c', version: '1.2.0')
executable('app', 'app/main.c', link_with: [add, scale], c_pch: 'app/common.h')
executable('tool', 'app/tool.c', 'add.c', c_args: '-DADDED=5')
made = custom_target(input: 'made.in', output: 'made.c', command: ['cp', '@INPUT@', '@OUTPUT@'])
executable('generated', made)
""",
}


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles", "Meson"])
def test_a_target_is_built_as_its_own_build_does(tmp_path, monkeypatch, generator):
    monkeypatch.setenv("PATH", f"{TOOLS}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CC", shlex.join(clang_words()))
    source, folder = write_files(tmp_path / "my source", FILES), tmp_path / "my build"
    if generator == "Meson":
        output_of(tool("meson"), "setup", "--buildtype=debugoptimized", folder, source)
        real_build = [tool("ninja"), "-C", folder]
    else:
        options = ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_BUILD_TYPE=RelWithDebInfo"]
        options.append("-DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON")
        output_of(tool("cmake"), "-S", source, "-B", folder, "-G", generator, *options)
        real_build = [tool("cmake"), "--build", folder]
    (source / "compile_commands.json").symlink_to(folder / "compile_commands.json")
    before = files_in(tmp_path)

    assert "app, generated and tool. Choose one" in build_for(folder, tmp_path).why_no_link
    with pytest.raises(px.InputError, match=r"Did you mean 'tool'\? Its programs are app, "):
        build_for(folder, tmp_path, target="tol")
    with pytest.raises(px.InputError, match="add is a static library"):
        build_for(folder, tmp_path, target="add")
    [generated] = build_for(folder, tmp_path, target="generated").linked_units
    with pytest.raises(px.InputError, match=r"made\.c\. If the build generates it"):
        generated.compilation(DEFAULT_LIMITS)
    with Workshop(build_for(folder, tmp_path, target="tool")) as shop:
        assert run_program([shop.program()]).status == 5

    build = build_for(source / "compile_commands.json", tmp_path, target="app")
    assert sorted(Path(unit.source).name for unit in build.linked_units) == [
        "add.c",
        "main.c",
        "scale.c",
    ]
    assert build.link_of(build.unit_for("scale.c")).is_shared_library
    plain_units = [build.unit_for("add.c"), build.unit_for("scale.c")]
    with Workshop(build) as shop:
        assert run_program([shop.program()]).output == b"142"
        objects = {unit.output: shop.compile(unit).path.read_bytes() for unit in plain_units}
    assert files_in(tmp_path) == before

    output_of(*real_build)
    assert objects == {path: Path(path).read_bytes() for path in objects}
    # The real build's library is now stale, and must not be loaded whatever points to it.
    with Workshop(build.replace(args=["-DFACTOR=2", "-fsanitize=address"])) as shop:
        run = run_program([shop.program()], environment={"LD_LIBRARY_PATH": str(folder)})
    assert (run.status, run.output) == (0, b"112")

    assert build.notes == build_for(folder, tmp_path, target="app").notes == ()
    edited = source / ("meson.build" if generator == "Meson" else "app/CMakeLists.txt")
    edited.touch()
    [note] = build_for(folder, tmp_path, target="app").notes
    assert note.startswith(f"{edited} changed after my build was configured")


def test_the_only_program_is_the_default(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{TOOLS}{os.pathsep}{os.environ['PATH']}")
    lists = "cmake_minimum_required(VERSION 3.24)\nproject(one C)\nadd_executable(one one.c)\n"
    write_files(tmp_path, {"CMakeLists.txt": lists, "one.c": "int main(void) { return 3; }"})
    with pytest.raises(px.InputError, match="-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"):
        build_for(".", tmp_path)
    options = ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", f"-DCMAKE_C_COMPILER={tool('clang-14')}"]
    output_of(tool("cmake"), "-B", "out", "-G", "Ninja", *options, cwd=tmp_path)
    with pytest.raises(px.InputError, match="There is one in out"):
        build_for(".", tmp_path)
    with Workshop(build_for("out", tmp_path)) as shop:
        assert run_program([shop.program()]).status == 3
