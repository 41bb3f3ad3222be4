"""An editor for the tests: pytest-lsp's client, with the texts that it has open."""

import asyncio
import json
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities, make_test_lsp_client

REPOSITORY = Path(__file__).resolve().parents[2]
PQFOLD = os.environ.get("PQFOLD", str(REPOSITORY / "target/debug/pqfold"))
PATIENCE = int(os.environ.get("PATIENCE", "60"))
CURSOR = "‸"


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def offset(text: str, position: types.Position) -> int:
    lines = text.split("\n")
    start = lines[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: position.line]) + len(start)


def edited(text: str, edits: Sequence[Any]) -> str:
    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        text = text[: offset(text, edit.range.start)] + edit.new_text + text[offset(text, edit.range.end) :]
    return text


class Editor:
    def __init__(self, folder: Path, kind: str = "visual-studio-code", has_folder: bool = True) -> None:
        self.folder = folder
        self.open: dict[str, tuple[str, int]] = {}
        self.runner = asyncio.Runner()
        self.client: Any = make_test_lsp_client()
        for method in [types.CLIENT_REGISTER_CAPABILITY, types.WORKSPACE_INLAY_HINT_REFRESH]:
            self.client.feature(method)(lambda _: None)
        self.runner.run(self.client.start_io(PQFOLD, "lsp", "--stdio"))
        root = folder.as_uri() if has_folder else None
        start = types.InitializeParams(capabilities=client_capabilities(kind), root_uri=root)
        self.runner.run(self.client.initialize_session(start))

    def quit(self) -> None:
        self.runner.run(asyncio.wait_for(self.client.shutdown_session(), PATIENCE))
        assert self.client.error is None and self.client._server and self.client._server.returncode == 0
        self.runner.run(self.client.stop())
        self.runner.close()

    def uri(self, name: str) -> str:
        return name if name.startswith(("untitled:", "file:")) else (self.folder / name).as_uri()

    def name(self, uri: str) -> str:
        is_file = uri.startswith("file:") and uri not in self.open
        return str(Path(unquote(urlparse(uri).path)).relative_to(self.folder)) if is_file else uri

    def text(self, name: str) -> str:
        return self.open[name][0] if name in self.open else (self.folder / name).read_bytes().decode("utf-8-sig")

    def write(self, name: str, text: str) -> None:
        """Change a file behind the editor's back."""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text.encode())
        change = types.FileEvent(self.uri(name), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))

    def type(self, name: str, text: str | None = None) -> None:
        """Open a file, or change it without saving."""
        text = self.text(name) if text is None else text
        version = self.open[name][1] + 1 if name in self.open else 1
        if version == 1:
            item = types.TextDocumentItem(self.uri(name), "powerquery", version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(uri=self.uri(name), version=version)
            whole = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [whole]))
        self.open[name] = text, version

    def replace(self, name: str, old: str, new: str) -> None:
        assert old in self.text(name)
        self.type(name, self.text(name).replace(old, new, 1))

    def close(self, name: str) -> None:
        del self.open[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def save_all(self) -> None:
        for name, (text, _) in self.open.items():
            (self.folder / name).write_bytes(text.encode())

    def document(self, name: str) -> types.TextDocumentIdentifier:
        return types.TextDocumentIdentifier(self.uri(name))

    def ask(self, method: str, name: str, place: str | None = None, **more: Any) -> Any:
        """`place` is a piece of the text, with the cursor in it."""
        if name not in self.open:
            self.type(name)
        if place is not None:
            text = self.text(name)
            before = text[: text.index(place.replace(CURSOR, "")) + place.index(CURSOR)]
            more["position"] = types.Position(before.count("\n"), units(before.rpartition("\n")[2]))
        method = f"textDocument/{method}"
        kind: Any = types.METHOD_TO_TYPES[method][2]
        params = kind(text_document=self.document(name), **more)

        async def answer() -> Any:
            return await asyncio.wait_for(self.client.protocol.send_request_async(method, params), PATIENCE)

        return self.runner.run(answer())

    def quote(self, name: str, range: types.Range) -> str:
        text = self.text(name)
        return text[offset(text, range.start) : offset(text, range.end)]

    def hover(self, name: str, place: str) -> str:
        found = self.ask("hover", name, place)
        return str(found.contents.value) if found else ""

    def complete(self, name: str, text: str) -> dict[str, str]:
        """Type `text`, which has the cursor in it, and give the text that each offer would make of it."""
        self.type(name, text.replace(CURSOR, ""))
        items = sorted(self.ask("completion", name, text) or [], key=lambda item: item.sort_text)
        return {item.label: edited(self.text(name), [item.text_edit]) for item in items}

    def places(self, method: str, name: str, place: str) -> list[tuple[str, int, str]]:
        more = {"context": types.ReferenceContext(include_declaration=False)} if method == "references" else {}
        found = [(self.name(one.uri), one.range) for one in self.ask(method, name, place, **more)]
        return [(file, range.start.line + 1, self.quote(file, range)) for file, range in found]

    def rename(self, name: str, place: str, new: str) -> str | None:
        """Make the edits and save them, or give the reason why there are none."""
        try:
            self.ask("prepareRename", name, place)
            changes = self.ask("rename", name, place, new_name=new).document_changes
        except JsonRpcException as refusal:
            return str(refusal.message)
        for change in changes:
            if isinstance(change, types.RenameFile):
                old, new = self.name(change.old_uri), self.name(change.new_uri)
                self.write(new, self.text(old))
                (self.folder / old).unlink()
                if old in self.open:
                    self.close(old)
            else:
                file = self.name(change.text_document.uri)
                assert change.text_document.version == self.open.get(file, (None, None))[1]
                self.type(file, edited(self.text(file), change.edits))
        self.save_all()
        return None

    def found(self, name: str, least: int = types.DiagnosticSeverity.Information) -> list[types.Diagnostic]:
        shown = [one for uri, all in self.client.diagnostics.items() if self.name(uri) == name for one in all]
        return [one for one in shown if one.severity and one.severity <= least]

    def until(self, actual: Callable[[], object], expected: object) -> None:
        deadline = time.monotonic() + PATIENCE
        while actual() != expected and time.monotonic() < deadline:
            self.runner.run(asyncio.sleep(0.01))
        assert actual() == expected

    def shows(self, name: str, *expected: tuple[str, str]) -> list[types.Diagnostic]:
        """Wait until the file has just these diagnostics beside hints: each a code's ending, and the text under it."""

        def actual() -> list[tuple[str, str]]:
            try:
                return [(str(one.code).split("::")[-1], self.quote(name, one.range)) for one in self.found(name)]
            except (IndexError, UnicodeError):
                return [("of an earlier text", "")]

        self.until(
            lambda: (any(self.name(uri) == name for uri in self.client.diagnostics), actual()), (True, [*expected])
        )
        return self.found(name)

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([PQFOLD, *arguments], cwd=self.folder, capture_output=True, text=True, check=False)

    def check(self) -> Any:
        return json.loads(self.run("check", "--format", "json").stdout)["queries"]

    def agrees_with_check(self) -> None:
        """Wait until the errors and warnings are those that `pqfold check` finds in the saved texts."""
        self.save_all()
        found = [one for query in self.check() for one in query["diagnostics"] if one["severity"] != "note"]
        expected = {(one["file"], one["line"], one["column"], one["code"]) for one in found}

        def actual() -> set[tuple[str, int, int, object]]:
            return {
                (name, one.range.start.line + 1, one.range.start.character + 1, one.code)
                for name in map(self.name, self.client.diagnostics)
                for one in self.found(name, types.DiagnosticSeverity.Warning)
                if not one.related_information
            }

        self.until(actual, expected)
