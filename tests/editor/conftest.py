import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("driver")
from driver import PQFOLD, REPOSITORY, Editor


@pytest.fixture(scope="session")
def demo(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("demo")
    for command in [["demo", "."], ["lock"]]:
        subprocess.run([PQFOLD, *command], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def empty(tmp_path: Path) -> Iterator[Editor]:
    """In an empty folder, whose name a URI must escape."""
    folder = tmp_path / "Büro [neu] #1"
    folder.mkdir()
    editor = Editor(folder)
    yield editor
    editor.quit()


@pytest.fixture
def shop(empty: Editor, demo: Path) -> Editor:
    """In the project of `pqfold demo`, with a lock file and without its databases."""
    shutil.copytree(demo, empty.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.db*", ".pqfold"))
    return empty


@pytest.fixture
def fabric(empty: Editor) -> Editor:
    """In the example workspace, with dataflows and models."""
    shutil.copytree(REPOSITORY / "examples/workspace", empty.folder, dirs_exist_ok=True)
    (empty.folder / "pqfold.toml").touch()
    return empty
