// After a blank the server offers no list if the directive could end there, so that Enter ends the line. This
// opens the list at the next letter, which VS Code would not do in Fortran, where a directive is a comment.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";

export const SUGGEST = "editor.action.triggerSuggest";

export class Suggestions {
  /** Where the server has last held its list back. */
  private waiting: { document: vscode.TextDocument; position: vscode.Position; version: number } | undefined;

  readonly provide: Middleware["provideCompletionItem"] = async (
    document,
    position,
    context,
    token,
    next,
  ) => {
    const version = document.version;
    const answer = await next(document, position, context, token);
    if (answer instanceof vscode.CompletionList && answer.isIncomplete && answer.items.length === 0) {
      this.waiting = { document, position, version };
      // The user may have been quicker than the server.
      this.openIfWordHasBegun();
    }
    return answer;
  };

  /** Call it whenever the cursor moves. */
  openIfWordHasBegun(): void {
    const editor = vscode.window.activeTextEditor;
    if (
      this.waiting === undefined ||
      editor === undefined ||
      editor.selection.active.isEqual(this.waiting.position)
    ) {
      return;
    }
    const { document, position, version } = this.waiting;
    const cursor = editor.selection.active;
    this.waiting = undefined;
    const isAtEndOfNewWord =
      editor.document === document &&
      cursor.isAfter(position) &&
      /^[a-z]\w*$/i.test(document.getText(new vscode.Range(position, cursor))) &&
      document.version > version;
    if (isAtEndOfNewWord) {
      void vscode.commands.executeCommand(SUGGEST);
    }
  }
}
