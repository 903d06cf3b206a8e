import { claudeCode } from "./claudeCode.ts"
import { claudeDesktop } from "./claudeDesktop.ts"
import { codex } from "./codex.ts"
import { cursor } from "./cursor.ts"
import { gemini } from "./gemini.ts"
import { vscode } from "./vscode.ts"

export const clients = {
  "claude-code": claudeCode,
  "claude-desktop": claudeDesktop,
  cursor,
  vscode,
  codex,
  gemini
}

export type ClientName = keyof typeof clients
