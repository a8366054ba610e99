"""Where the processes of `surveys.py` write. A worker imports this, and no toolchain."""

from passexplorer.engine.compiler_jobs import WORK

OBJECT = f"{WORK}/unit.o"
# clang names its time trace after its output.
TIME_TRACE = f"{WORK}/unit.json"
RECORD = f"{WORK}/unit.yaml"
# lld adds a number to this for each module's object.
LINKED_OBJECTS = f"{WORK}/linked.o"
