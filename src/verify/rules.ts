import { findingsOf, type Rule } from "../kit/testing/audit/findings.ts"

/** The findings that come from talking to a server. Those about its tools are the kit's. */
export const rules = {
  "type-check-failed": {
    level: "error",
    breaks: "The project: the bundler does not check types.",
    fix: "Correct the errors that TypeScript printed."
  },
  "build-failed": {
    level: "error",
    breaks: "Every client: there is no server to start.",
    fix: "Correct the errors that the build printed."
  },
  "server-stopped": {
    level: "error",
    breaks: "Every client.",
    fix: "Read the server's stderr. If you named a command or a URL, check it."
  },
  "server-silent": {
    level: "error",
    breaks: "Every client: each request must get a response.",
    fix: "Answer every request; over stdio, on one line that ends in a newline. For a slow server, raise --timeout."
  },
  "server-floods": {
    level: "error",
    breaks: "Every client, which must read it all.",
    fix: "Find the loop that writes. Send logs to stderr, and page long lists."
  },
  "handshake-refused": {
    level: "error",
    breaks: "Every client.",
    fix: "Answer `initialize` or `server/discover`. Over HTTP, check the URL's path (often /mcp), and that it is not the old SSE transport."
  },
  "handshake-invalid": {
    level: "error",
    breaks: "The specification. Clients on the official SDK disconnect.",
    fix: "Answer with a published `protocolVersion`, `capabilities`, and a `serverInfo` with `name` and `version`."
  },
  unauthorized: {
    level: "error",
    breaks: "This check, and any client without credentials.",
    fix: 'Sign in with --login, or pass them with --header "Authorization: Bearer TOKEN".'
  },
  "revision-not-offered": {
    level: "info",
    breaks: "Only a client that speaks no other revision.",
    fix: "None is needed."
  },
  "revision-fails": {
    level: "warning",
    breaks: "Clients that try this revision first.",
    fix: "Answer `initialize` with a revision that the server has, and an unknown method with -32601."
  },
  "stdout-noise": {
    level: "error",
    breaks: "The specification. Clients show errors or disconnect.",
    fix: "Write logs to stderr. A child process must not inherit stdout, and a package manager's script needs --silent."
  },
  "uncaught-error": {
    level: "error",
    breaks: "Whatever depends on the code that failed, although the server still answers.",
    fix: 'Read the server\'s stderr, and handle the error. In a project, a library that cannot find its own files belongs under "dependencies".'
  },
  "startup-slow": {
    level: "warning",
    breaks:
      "After one second, Codex goes on without the tools and says nothing. opencode waits 5 s.",
    fix: "Bundle the server, and put off slow work until the first call. Codex waits if its entry has `required = true`."
  },
  "list-failed": {
    level: "error",
    breaks: "Every client: it sees none of these items.",
    fix: "Answer the list with an array of named items, or stop announcing its capability."
  },
  "list-endless": {
    level: "error",
    breaks: "Clients that follow pages, which hang or give up.",
    fix: "Leave `nextCursor` out of the last page."
  },
  "resource-unreadable": {
    level: "error",
    breaks: "Any user who picks the resource.",
    fix: "Answer `resources/read` with `contents` that each have a `uri`, and `text` or `blob`; or stop listing it."
  },
  "resources-sampled": {
    level: "info",
    breaks: "Nobody.",
    fix: "Read any other with `call --resource URI`."
  },
  "view-broken": {
    level: "error",
    breaks: "Clients with Apps, which show an error or an empty frame in place of the result.",
    fix: "Serve an HTML document at the tool's `_meta.ui.resourceUri`, which starts with ui://, with the MIME type text/html;profile=mcp-app."
  },
  "view-csp-invalid": {
    level: "error",
    breaks:
      "The view: a client drops the entry, and blocks the requests that it was meant to allow.",
    fix: "List each origin on its own, such as https://api.example.com or https://*.example.com."
  },
  "view-visibility-invalid": {
    level: "error",
    breaks: "Clients with Apps, which cannot tell who may call the tool.",
    fix: 'Set `_meta.ui.visibility` to a list of "model", "app" or both, or leave it out.'
  },
  "unknown-method": {
    level: "warning",
    breaks: "Clients that detect a feature by trying its method.",
    fix: "Answer an unknown method with the error -32601."
  },
  "unknown-tool": {
    level: "warning",
    breaks: "Agents: a call to a misspelt tool seems to succeed.",
    fix: "Answer an unknown tool with the error -32602."
  },
  "malformed-ignored": {
    level: "warning",
    breaks: "A client whose message was damaged, which learns nothing.",
    fix: "Answer with the error -32700 and a null id."
  },
  "malformed-fatal": {
    level: "error",
    breaks: "Every call in flight, when one message is damaged.",
    fix: "Catch the parse error, answer with -32700, and go on."
  },
  "eof-ignored": {
    level: "warning",
    breaks: "Users: the process outlives a client that crashes.",
    fix: "Exit when stdin ends, even with timers or sockets open."
  },
  "eof-exit-code": {
    level: "warning",
    breaks: "Clients, which log a normal stop as a crash.",
    fix: "Exit with 0 when stdin ends."
  },
  "process-left-behind": {
    level: "warning",
    breaks: "Users: each restart leaves one more.",
    fix: "End child processes before the server exits."
  },
  "depends-on-shell": {
    level: "warning",
    breaks: "Desktop clients, which start servers from another folder with only a few variables.",
    fix: "Give paths in full, or find files from the server's own location. If it needs a variable, declare it in a project's .env.example, or pass --env NAME here."
  },
  "origin-unchecked": {
    level: "warning",
    breaks:
      "The specification, unless every origin is meant to be allowed: a web page can reach a local server.",
    fix: "Answer 403 to an Origin that is not on an allow-list."
  },
  "auth-missing": {
    level: "error",
    breaks: "The owner: anyone who can reach the port can use the server.",
    fix: "Keep the authentication in front of every route in src/http.ts."
  },
  "scope-missing": {
    level: "warning",
    breaks: "The owner: the tools need scopes, but any caller can read what this item gives.",
    fix: "Give it `scopes`, or give the server `defaultScopes`. If it is meant to be open, write `scopes: []`."
  },
  "event-invalid": {
    level: "error",
    breaks: "Clients of the events extension, which cannot subscribe.",
    fix: "Give each event its own name, a delivery mode (poll, push or webhook) and valid schemas."
  },
  "event-undescribed": {
    level: "warning",
    breaks: "Models, which choose an event by its description.",
    fix: "Say when the event happens."
  },
  "worker-event-missing": {
    level: "warning",
    breaks: "Subscribers on Workers, where no process lasts to keep what is published.",
    fix: "Let the event read a source, as docs/events.md shows, or remove it."
  },
  "worker-node-module": {
    level: "warning",
    breaks: "The tools that use it on Workers, which has no disk, child processes or threads.",
    fix: 'Use `fetch`, or a library made for Workers. Embed a file with `import text from "text:./FILE"`.'
  },
  "suggested-tool-unknown": {
    level: "warning",
    breaks: "Agents, which follow the advice and call a tool that does not exist.",
    fix: "Set `suggestedTool` to the name of one of the server's tools, or remove it."
  },
  "image-lacks-packages": {
    level: "warning",
    breaks: "The container: packages under `dependencies` are not in the bundle.",
    fix: "Add `RUN npm install` below the line that copies dist/, and `dist/node_modules` to the end of .dockerignore."
  },
  "library-needs-files": {
    level: "error",
    breaks: "Calls that use the library: in the bundle, it cannot find its own files.",
    fix: "Move it from `devDependencies` to `dependencies` in package.json. If you know that it works in the bundle, name it under `bundled` in effect-mcp.json."
  },
  "tool-list-over-budget": {
    level: "error",
    breaks: "Users, who pay for the list in every conversation.",
    fix: "Shorten or remove the largest tools. In a project, `add-feature search` keeps the list small."
  },
  "snapshot-breaking": {
    level: "error",
    breaks: "Callers that rely on what the snapshot records.",
    fix: "Restore it, or accept the change with --update."
  },
  "snapshot-compatible": { level: "info", breaks: "Nobody.", fix: "Record it with --update." }
} as const satisfies Record<string, Rule>

export const finding = findingsOf(rules)
