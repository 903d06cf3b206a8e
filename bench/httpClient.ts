import { execaNode } from "execa"
import { Agent, request } from "node:http"
import { time } from "./measure.ts"

export const IN_FLIGHT = 32
const TOKEN = "benchmark"

/** Answers each message from the parent with the heap in use after a collection. */
const HEAP_PROBE =
  'data:text/javascript,process.on("message",()=>{gc();process.send(process.memoryUsage().heapUsed)});process.channel.unref()'

export interface Message {
  readonly headers: Readonly<Record<string, string>>
  readonly body: string
  /** What a good reply contains. */
  readonly expected: string
}

/** Starts a server that prints its URL on stderr, on a free loopback port. */
export const startServer = async (file: string, env: Readonly<Record<string, string>> = {}) => {
  const child = execaNode(file, {
    nodeOptions: ["--expose-gc", "--import", HEAP_PROBE],
    env: {
      HOST: "127.0.0.1",
      PORT: "0",
      MCP_AUTH_TOKEN: TOKEN,
      MCP_RATE_LIMIT: "1000000000",
      ...env
    },
    ipc: true,
    buffer: false,
    reject: false
  })
  const url = await new Promise<string>((resolve, reject) => {
    const find = (chunk: Buffer): void => {
      const [found] = /http:\/\/127\.0\.0\.1:\d+\/mcp/.exec(chunk.toString()) ?? []
      if (!found) return
      child.stderr.off("data", find).resume()
      resolve(found)
    }
    child.stderr.on("data", find)
    void child.then(({ exitCode }) => reject(new Error(`${file} exited with ${exitCode}`)))
  })
  const agent = new Agent({ keepAlive: true })

  const post = ({ body, expected, headers }: Message): Promise<void> =>
    new Promise((resolve, reject) => {
      const common = {
        authorization: `Bearer ${TOKEN}`,
        "content-type": "application/json",
        accept: "application/json, text/event-stream"
      }
      request(url, { method: "POST", agent, headers: { ...common, ...headers } }, (response) => {
        let reply = ""
        response.on("data", (chunk: Buffer) => (reply += chunk.toString()))
        response.on("end", () => (reply.includes(expected) ? resolve() : reject(new Error(reply))))
      })
        .on("error", reject)
        .end(body)
    })

  return {
    /** Sends a message `count` times, and gives the rate and the 99th percentile in milliseconds. */
    load: async (message: Message, count: number) => {
      const latencies: Array<number> = []
      let left = count
      const worker = async (): Promise<void> => {
        while (left-- > 0) latencies.push(await time(() => post(message)))
      }
      const millis = await time(() => Promise.all(Array.from({ length: IN_FLIGHT }, worker)))
      const p99 = latencies.sort((a, b) => a - b)[Math.floor(count * 0.99)] ?? Number.NaN
      return { perSecond: count / (millis / 1000), p99 }
    },
    heapMegabytes: async (): Promise<number> => {
      const reply = child.getOneMessage()
      await child.sendMessage("heap")
      return Number(await reply) / 1e6
    },
    stop: async (): Promise<void> => {
      agent.destroy()
      child.kill()
      await child
    }
  }
}
