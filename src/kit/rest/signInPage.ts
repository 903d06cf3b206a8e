import { SECURITY_SCHEME } from "./RestApi.ts"

/**
 * Says nothing about the server. It fetches the real page with the token, which stays in memory.
 */
export const signInPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in to the API reference</title>
<style>
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  form { display: grid; gap: 0.5rem; max-width: 26rem; margin: 15vh auto; padding: 1rem }
  h1, p { margin: 0 }
  input, button { font: inherit; padding: 0.5rem }
</style>
<form>
  <h1>API reference</h1>
  <p>This server needs a token: its <code>MCP_AUTH_TOKEN</code>, or an access token.</p>
  <label for="token">Token</label>
  <input id="token" type="password" autocomplete="off" required autofocus>
  <button>Sign in</button>
  <p role="alert"></p>
</form>
<script>
  document.querySelector("form").onsubmit = async (event) => {
    event.preventDefault()
    const token = document.querySelector("#token").value.trim().replace(/^Bearer +/i, "")
    try {
      const response = await fetch(location.href, { headers: { authorization: "Bearer " + token } })
      if (response.status === 401) throw new Error("The server does not accept this token.")
      if (!response.ok) throw new Error((await response.json()).detail)
      const page = await response.text()
      document.open()
      document.write(page)
      addEventListener("load", () => ui.preauthorizeApiKey("${SECURITY_SCHEME}", token))
      document.close()
    } catch (error) {
      document.querySelector("[role=alert]").textContent = error.message
    }
  }
</script>
</html>`
