"""`python -m pqfold`, for when pip's folder of programs is not on the PATH."""

import os
import signal
import subprocess
import sys
from importlib.metadata import files


def main() -> None:
    name = "pqfold.exe" if sys.platform == "win32" else "pqfold"
    program = str(next(file for file in files("pqfold") or [] if file.name == name).locate())
    if sys.platform == "win32":
        # Windows cannot replace a process. Ctrl-C reaches both, and pqfold decides when to end.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program, *sys.argv[1:]]))
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
