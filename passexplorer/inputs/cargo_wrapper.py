"""cargo runs this in rustc's place. It writes one crate's command down, and passes others on."""

import json
import os
import sys
from pathlib import Path

ROOT_VARIABLE = "PASSEXPLORER_CRATE_ROOT"
FILE_VARIABLE = "PASSEXPLORER_CRATE_COMMAND"

if __name__ == "__main__":
    words = sys.argv[1:]
    if not any(
        Path(word).resolve() == Path(os.environ[ROOT_VARIABLE])
        for word in words
        if word.endswith(".rs")
    ):
        os.execvp(words[0], words)
    Path(os.environ[FILE_VARIABLE]).write_text(json.dumps([words, str(Path.cwd()), {**os.environ}]))
    # A failure, so that cargo goes no further, and asks again the next time.
    sys.exit(1)
