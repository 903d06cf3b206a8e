import { Client } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import { Effect } from "effect"
import { join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { SqlDatabase } from "#kit/database"
import { cli, exec, makeProject, readText, runScript, succeed, writeText } from "../support/cli.ts"
import { emptyDatabaseUrl, type Engine, layerAt, onEachEngine } from "../support/database.ts"
import { officialClient, startHttp, transportTo } from "../support/http.ts"

/** An empty project whose .env names an empty database. */
const projectOn = async (engine: Engine) => {
  const [root, url] = [await makeProject("--template", "empty"), await emptyDatabaseUrl(engine)]
  writeText(root, ".env", `DATABASE_URL=${url}\n`)
  const query = (text: string) =>
    Effect.runPromise(
      Effect.provide(
        SqlDatabase.Database.use((sql) => sql.unsafe(text)),
        layerAt(url)
      )
    )
  return {
    root,
    url,
    query,
    run: (...args: Array<string>) => succeed(cli(args, { cwd: root })),
    tables: () =>
      query(
        engine === "sqlite"
          ? "SELECT name FROM sqlite_schema WHERE type = 'table'"
          : "SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'"
      ),
    expectSound: async () => {
      const { findings } = JSON.parse(
        (await succeed(cli(["verify", "--json"], { cwd: root }))).stdout
      )
      // How fast it starts depends on the machine.
      expect(findings.filter(({ id }: { id: string }) => id !== "startup-slow")).toEqual([])
      for (const script of ["check", "test"])
        await succeed(exec("npm", ["run", script], { cwd: root }))
    },
    /** The official client, which checks each result against the served schema. */
    connect: async () => {
      const client = new Client({ name: "test", version: "1.0.0" })
      const args = [join(root, "dist/main.js")]
      await client.connect(
        new StdioClientTransport({ command: process.execPath, args, env: { DATABASE_URL: url } })
      )
      onTestFinished(() => client.close())
      await client.listTools()
      return async (name: string, args: Record<string, unknown> = {}) => {
        const result = await client.callTool({ name, arguments: args })
        const { text } = result.content[0] as { text: string }
        return result.isError ? text : JSON.parse(text)
      }
    }
  }
}

const columns = (...specs: Array<string>) => specs.flatMap((spec) => ["--column", spec])

const TOKEN_IS_CALLER = `import { Effect, Layer, Redacted } from "effect"
import { McpHttp, TokenVerifier } from "#kit/http"
import { server } from "./server.ts"

const verifier = Layer.succeed(TokenVerifier, {
  verify: (token) => {
    const [id = "", tenant] = Redacted.value(token).split(".")
    return Effect.succeed({ id, scopes: [], ...(tenant && { claims: { tenant } }) })
  }
})
export const app = McpHttp.make({ server, routes: {}, verifier })
`

onEachEngine("a project with a database", (engine) => {
  it("gets working tables whatever their names, and only the real server touches the data", async () => {
    const project = await projectOn(engine)
    await project.run(
      ..."add-table user --owned --unique order --no-verify".split(" "),
      ...columns(
        "order:int(1..)",
        "limit?:boolean",
        "select:enum(`,'${x}\\')=`",
        "xmin:number=0.5"
      ),
      ...columns("due-date?:datetime", "tags:string[]=[]", "to.zip", "to.floor:int=1", "any:json")
    )
    await project.run("add-table", "Tables", "--read-only", "--no-verify", ...columns("name"))
    await project.run("add-table", "news", ...columns("id2?:uuid", "link:url"))
    await project.run("pack")
    await project.expectSound()
    expect(await project.tables()).toEqual([])

    // Started together, they race to migrate.
    const calls = await Promise.all([1, 2, 3, 4].map(project.connect))
    const made = await Promise.all(
      calls.map((call, nth) => call("create_user", { order: nth + 1, to: { zip: "1" }, any: null }))
    )
    const call = calls[0]!
    expect(made[3]).toMatchObject({ order: 4, select: "`", xmin: 0.5, to: { floor: 1 }, tags: [] })
    expect(await call("get_user", { id: made[3].id })).toEqual(made[3])
    expect(await call("update_user", { id: made[3].id, order: 1 })).toMatch(/already has this/)
    const filter = { orderFrom: 2, limitIs: null, limit: 2 }
    const first = await call("list_users", filter)
    const last = await call("list_users", { ...filter, cursor: first.nextCursor })
    expect([first.items.length, last.items.length, last.nextCursor]).toEqual([2, 1, undefined])

    await project.run("remove", "table", "user")
    expect(readText(project.root, "src/tools/index.ts")).not.toContain("user")
    expect(await project.query("SELECT id FROM users")).toHaveLength(4)
    await project.run("add-table", "users", "--existing", "--owned")
    expect((await (await project.connect())("list_users")).items).toHaveLength(4)
  })

  it("tells only its owner that an owned row has changed", async () => {
    const { root, run, url } = await projectOn(engine)
    await run("add-feature", "http", "--no-verify")
    await run(..."add-table ticket --owned --column title --no-verify".split(" "))
    writeText(root, "src/http-app.ts", TOKEN_IS_CALLER)
    const update = "src/tools/update-ticket.ts"
    writeText(
      root,
      update,
      readText(root, update)
        .replace("McpToolkit,", "McpNotify, McpToolkit,")
        .replace(
          "const repository",
          "yield* McpNotify.resourceUpdated(`db://tickets/${input.id}`)\n$&"
        )
    )
    await runScript(root, "build")
    const http = await startHttp(join(root, "dist/http.js"), { DATABASE_URL: url })
    onTestFinished(async () => void (await http.stop()))

    const signIn = async (name: string) => {
      const client = officialClient("2026-07-28")
      await client.connect(transportTo(http.url, name))
      onTestFinished(() => client.close())
      const made = await client.callTool({ name: "create_ticket", arguments: { title: name } })
      const { id } = made.structuredContent as { id: string }
      const touch = () => client.callTool({ name: "update_ticket", arguments: { id, title: "x" } })
      return { client, touch, uri: `db://tickets/${id}` }
    }
    const [ada, bob] = [await signIn("ada"), await signIn("bob")]
    const heard: Array<string> = []
    bob.client.setNotificationHandler("notifications/resources/updated", ({ params }) => {
      heard.push(params.uri)
    })
    await bob.client.listen({ resourceSubscriptions: [ada.uri, bob.uri] })
    await ada.touch()
    await bob.touch()

    await vi.waitFor(() => expect(heard).toContain(bob.uri), { timeout: 60_000 })
    expect(heard).toEqual([bob.uri])
    await expect(bob.client.readResource({ uri: ada.uri })).rejects.toThrow("not found")
  })

  it("keeps tenants apart in a table that exists, and rounds no number", async () => {
    const { connect, expectSound, query, root, run, url } = await projectOn(engine)
    const isPostgres = engine === "postgres"
    await query(`CREATE TABLE notes (id INTEGER PRIMARY KEY, owner_id TEXT NOT NULL,
      tenant_id TEXT NOT NULL, big BIGINT ${isPostgres ? ", bigs BIGINT[], exacts NUMERIC[]" : ""})`)
    await run("add-feature", "http", "--no-verify")
    await run(..."add-table notes --existing --owned --no-verify".split(" "))
    await expectSound()
    await query(`INSERT INTO notes (id, owner_id, tenant_id, big) VALUES
      (1, '42', 'acme', 0), (2, '42', 'other', 0), (3, 'local', 'acme', 9007199254740993)`)
    const call = await connect()
    expect(await call("get_note", { id: 3 })).toBeTypeOf("string")
    if (isPostgres) {
      await query(`INSERT INTO notes VALUES (4, 'local', 'acme', 0, '{9007199254740993}', NULL),
        (5, 'local', 'acme', 0, '{1}', '{0.10000000000000000001}')`)
      expect(await call("get_note", { id: 4 })).toBeTypeOf("string")
      expect(await call("get_note", { id: 5 })).toMatchObject({
        bigs: [1],
        exacts: "{0.10000000000000000001}"
      })
    }

    writeText(root, "src/http-app.ts", TOKEN_IS_CALLER)
    await runScript(root, "build")
    const http = await startHttp(join(root, "dist/http.js"), { DATABASE_URL: url })
    onTestFinished(async () => void (await http.stop()))
    const client = officialClient("2026-07-28")
    await client.connect(transportTo(http.url, "42.acme"))
    onTestFinished(() => client.close())
    await client.callTool({ name: "update_note", arguments: { id: 1, big: 7, tenant_id: "other" } })

    expect((await client.callTool({ name: "list_notes" })).structuredContent).toMatchObject({
      items: [{ id: 1, big: 7, tenant_id: "acme" }]
    })
  })

  it("serves tables that exist, and leaves them as they are", async () => {
    const project = await projectOn(engine)
    const isPostgres = engine === "postgres"
    const statements = [
      ...(isPostgres ? ["CREATE TYPE tier AS ENUM ('it''s free', 'paid')"] : []),
      `CREATE TABLE "Customer" (id ${isPostgres ? "SERIAL" : "INTEGER"} PRIMARY KEY,
        "E-mail.address" VARCHAR(40) NOT NULL UNIQUE, password_hash TEXT, "a""\`\${b}" BOOLEAN NOT NULL DEFAULT TRUE,
        balance NUMERIC(10, 2) CHECK (balance >= 0), twice INTEGER GENERATED ALWAYS AS (balance * 2) STORED, big BIGINT
        ${isPostgres ? ", tier tier NOT NULL DEFAULT 'paid', tags TEXT[] NOT NULL DEFAULT '{}', notes JSONB, span INTERVAL, exact NUMERIC, born DATE, created_at TIMESTAMP NOT NULL, photo BYTEA" : ""})`,
      `CREATE TABLE lines (customer_id INTEGER REFERENCES "Customer", code TEXT, PRIMARY KEY (code, customer_id))`,
      `CREATE TABLE tokens (id ${isPostgres ? "UUID DEFAULT gen_random_uuid()" : "TEXT DEFAULT (hex(randomblob(8)))"} PRIMARY KEY, label TEXT)`,
      `CREATE VIEW balances AS SELECT id, balance FROM "Customer"`,
      `INSERT INTO "Customer" ("E-mail.address", password_hash, big${isPostgres ? ", created_at" : ""})
        VALUES ('a@example.com', 'hidden', 9007199254740993${isPostgres ? ", now()" : ""})`
    ]
    for (const statement of statements) await project.query(statement)
    const before = await project.tables()

    const added = await project.run("add-table", "customers", "--existing", "--no-verify")
    await project.run("add-table", "line", "--existing", "--no-verify")
    await project.run("add-table", "token", "--existing", "--no-verify")
    const keyless = await cli(["add-table", "balances", "--existing"], { cwd: project.root })
    await project.run("add-table", "balances", "--existing", "--read-only")
    await project.expectSound()

    expect(added.stdout).toContain("password_hash was left out")
    expect(keyless.stderr).toContain("no primary key")
    const call = await project.connect()
    const old = await call("get_customer", { id: 1 })
    expect(old).toMatchObject({ big: "9007199254740993", a_b: true })
    expect(JSON.stringify(old)).not.toContain("hidden")
    const extras = isPostgres && {
      tier: "it's free",
      tags: ['"a", b', "NULL"],
      notes: { a: [1] },
      span: "3 days",
      exact: "0.10000000000000000001",
      born: "1990-05-17"
    }
    const values = { e_mail_address: "b@example.com", balance: 9.5, ...extras }
    const { id, ...made } = await call("create_customer", values)
    expect(made).toMatchObject({ ...values, twice: 19 })
    expect(await call("update_customer", { id, balance: -1 })).toContain("a rule of the table")
    expect((await call("list_balances", { balanceFrom: 9.5 })).items).toEqual([
      { id, balance: 9.5 }
    ])
    for (const customer_id of [1, id]) await call("create_line", { code: "x", customer_id })
    const { nextCursor: cursor } = await call("list_lines", { limit: 1 })
    expect(await call("list_lines", { cursor })).toEqual({ items: [{ code: "x", customer_id: 1 }] })
    expect(await call("delete_customer", { id })).toContain("Other rows still refer")
    expect(await call("create_token")).toEqual({ id: expect.any(String), label: null })
    expect(await project.tables()).toEqual(before)
  })
})
