"""Real programs that crash, hang, print without end, start others and write files."""

import hashlib
import threading

import psutil
import pytest
from compilers import clang_words, files_in, output_of, write_files

import passexplorer as px
from passexplorer.building.program_runs import run_program
from passexplorer.tasks.cancellation import Task

USES_FILES = r"""
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
// This leaves the stack marked as uninitialised, for the calls that follow it.
__attribute__((noinline)) void use_stack(void) {
  char bytes[60000];
  __asm__ volatile("" : : "r"(bytes) : "memory");
}
int main(void) {
  char temporary[] = "made-XXXXXX";
  printf("%c", fgetc(fopen("input.txt", "r")));
  FILE *file = fopen("input.txt", "w");
  fputc('b', file);
  fclose(file);
  use_stack();
  printf("%d", open("input.txt", O_RDONLY) > 0);
  printf("%c", fgetc(fopen("input.txt", "r")));
  printf("%d", mkstemp(temporary) > 0 && !unlink(temporary));
  printf("%d", !unlink("precious.txt") && access("precious.txt", F_OK));
  printf("%d", !fopen("missing/file.txt", "w"));
  return !freopen("output.txt", "w", stdout);
}
"""


def sh(script, **keywords):
    return run_program(["sh", "-c", script], **keywords)


def test_each_ending_is_told_apart():
    run = sh("echo out; echo error >&2; cat; exit 3")
    assert (run.status, run.output, run.errors) == (3, b"out\n", b"error\n")
    assert run.ending == "exited with status 3"
    assert sh('cat; printf "$A"', text=b"in ", environment={"A": "b"}).output == b"in b"
    run = sh("kill -SEGV 0")
    assert (run.status, run.ending) == (None, "crashed with SIGSEGV")
    run = sh("exec sleep 1000", seconds=0.1)
    assert (run.status, run.signal, run.timed_out) == (None, "", True)
    assert run_program(["tail", "/dev/zero"], limits=px.Limits(memory_mb=200)).out_of_memory
    with pytest.raises(px.InputError, match="no-such-program cannot be run"):
        run_program(["./no-such-program"])


def test_a_huge_output_is_cut_and_still_compared_whole():
    run = sh("echo first; head -c 30000000 /dev/zero; echo last")
    whole = b"first\n" + bytes(30_000_000) + b"last\n"
    assert run.output_digest == hashlib.sha256(whole).hexdigest()
    assert run.output.startswith(b"first\n")
    assert run.output.endswith(b"last\n")
    assert b"[27,902,859 bytes are not shown]" in run.output


def test_nothing_outlives_a_run_or_a_cancelled_one(tmp_path):
    run = sh("setsid sleep 1000 & echo $!")
    assert run.status == 0
    assert not psutil.pid_exists(int(run.output))

    pipe = tmp_path / "pipe"
    output_of("mkfifo", pipe)
    task = Task()
    process_ids = []

    def cancel_once_it_runs():
        process_ids.append(int(pipe.read_text()))
        task.cancel()

    canceller = threading.Thread(target=cancel_once_it_runs)
    canceller.start()
    with task.running():
        sh("echo $$ > pipe; exec sleep 1000", folder=tmp_path, writable=[tmp_path])
        pytest.fail("The run was not cancelled.")
    canceller.join()
    assert not psutil.pid_exists(process_ids[0])


@pytest.mark.parametrize("flag", ["-O1", "-fsanitize=address", "-fsanitize=memory"])
def test_a_program_sees_its_own_writes_and_the_user_does_not(tmp_path, flag):
    write_files(tmp_path, {"app.c": USES_FILES, "input.txt": "a", "precious.txt": "mine"})
    output_of(*clang_words(flag, "app.c", "-o", "app"), cwd=tmp_path)
    before = files_in(tmp_path)
    for _ in range(2):
        run = run_program(["./app"], tmp_path)
        assert (run.status, run.output, run.errors) == (0, b"a1b111", b"")
    assert run.written_files == (str(tmp_path / "input.txt"), str(tmp_path / "output.txt"))
    assert files_in(tmp_path) == before
