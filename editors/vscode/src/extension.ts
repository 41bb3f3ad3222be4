// Starts `pqfold lsp`. All that the extension does, the server does.

import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

const DOCUMENTS = [
  { scheme: "file", language: "powerquery" },
  { scheme: "untitled", language: "powerquery" },
  { scheme: "file", pattern: "**/*.{tmdl,bim}" },
  // A rename edits these, so the server must know their unsaved text.
  { scheme: "file", pattern: "**/{pqfold.toml,pqfold.baseline,queryMetadata.json}" },
];

let client: LanguageClient | undefined;

async function restart(): Promise<void> {
  await deactivate();
  const command = workspace.getConfiguration("pqfold").get<string>("path") || "pqfold";
  // Windows looks for a program in the current folder first, so that must not be the workspace.
  const server = { command, args: ["lsp"], options: { cwd: __dirname } };
  client = new LanguageClient("pqfold", server, { documentSelector: DOCUMENTS });
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`Cannot run "${command} lsp". Install pqfold, or set pqfold.path.`);
  }
}

export async function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("pqfold.restart", restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("pqfold.path") && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const running = client?.isRunning() ? client : undefined;
  client = undefined;
  await running?.dispose();
}
