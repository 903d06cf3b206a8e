import { RpcTools } from "#kit/rpc"

// Every tool as an Effect RPC at /rpc. See docs/rpc.md.
export const rpc = RpcTools.routes()
