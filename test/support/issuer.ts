import { exportJWK, generateKeyPair, type JWTPayload, SignJWT } from "jose"
import { randomUUID } from "node:crypto"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { listenOnLoopback } from "./loopback.ts"

const makeKey = async (alg: string) => {
  const { privateKey, publicKey } = await generateKeyPair(alg)
  const kid = randomUUID()
  return { alg, kid, privateKey, jwk: { ...(await exportJWK(publicKey)), alg, kid } }
}

/**
 * An OAuth issuer on loopback, which grants any client the scopes and the
 * resource that it asks for.
 */
export const startIssuer = async () => {
  let key = await makeKey("ES256")
  const state = { isDown: false, keyFetches: 0, grants: [] as Array<Record<string, string>> }

  const sign = (claims: JWTPayload): Promise<string> =>
    new SignJWT({ iss: url, sub: "user-1", exp: Math.floor(Date.now() / 1000) + 600, ...claims })
      .setProtectedHeader({ alg: key.alg, kid: key.kid })
      .sign(key.privateKey)

  const answer = async (path: string | undefined, body: string): Promise<unknown> => {
    if (path === "/jwks") {
      state.keyFetches++
      return state.isDown ? undefined : { keys: [key.jwk] }
    }
    if (path === "/token") {
      const grant = Object.fromEntries(new URLSearchParams(body))
      state.grants.push(grant)
      const token = await sign({ aud: String(grant["resource"]), scope: grant["scope"] })
      return { access_token: token, token_type: "Bearer", expires_in: 600 }
    }
    if (path !== "/.well-known/oauth-authorization-server") return undefined
    return {
      issuer: url,
      authorization_endpoint: `${url}/authorize`,
      token_endpoint: `${url}/token`,
      response_types_supported: ["code"],
      grant_types_supported: ["client_credentials"]
    }
  }
  const server = createServer(async (request, response) => {
    const body = await answer(request.url, await text(request))
    response.writeHead(body ? 200 : 404, { "content-type": "application/json" })
    response.end(JSON.stringify(body ?? {}))
  })
  const url: string = `http://127.0.0.1:${await listenOnLoopback(server)}`

  return {
    url,
    state,
    sign,
    env: { MCP_AUTH_ISSUER: url, MCP_AUTH_JWKS_URL: `${url}/jwks` },
    rotate: async (alg: string): Promise<void> => void (key = await makeKey(alg)),
    close: (): void => server.close().closeAllConnections()
  }
}
