"""Builds the wheel into dist/ and tries it as a user would: in a new virtual environment, with no Rust on the PATH.

python .ci/try_wheel.py --release    the arguments go to `maturin build`, which this Python must have
python .ci/try_wheel.py FILE.whl     tries a wheel that is already built
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def build(arguments: list[str]) -> Path:
    with tempfile.TemporaryDirectory() as out:
        subprocess.run([sys.executable, "-m", "maturin", "build", "--out", out, *arguments], cwd=ROOT, check=True)
        [wheel] = Path(out).glob("*.whl")
        (ROOT / "dist").mkdir(exist_ok=True)
        return Path(shutil.copy(wheel, ROOT / "dist"))


def try_out(wheel: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        venv.create(Path(scratch, "venv"), with_pip=True)
        programs = Path(scratch, "venv", "Scripts" if sys.platform == "win32" else "bin")

        def run(program: str, *arguments: str, code: int = 0) -> None:
            command = [str(programs / program), *arguments]
            environment = {**os.environ, "PATH": str(programs)}
            done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, check=False)
            if done.returncode != code:
                sys.stderr.buffer.write(done.stdout + done.stderr)
                sys.exit(f"{program} {' '.join(arguments)} exited with {done.returncode}, not {code}")

        run("python", "-m", "pip", "install", "--no-index", str(wheel))
        run("pqfold", "demo")
        run("pqfold", "verify", "--project", "pqfold-demo")
        run("python", "-m", "pqfold", "check", "--project", "pqfold-demo")
        run("python", "-m", "pqfold", "eval", "-e", 'error "on purpose"', code=1)
    print(f"{wheel} ({wheel.stat().st_size / 1e6:.1f} MB) installs and runs the demo.")


if __name__ == "__main__":
    given = sys.argv[1:]
    try_out(Path(given[0]).resolve() if len(given) == 1 and given[0].endswith(".whl") else build(given))
