// Servers on `@modelcontextprotocol/server`. Usage: sdk2.js PEM MODE...
import { getRequestListener } from "@hono/node-server";
import {
  createMcpHandler,
  getOAuthProtectedResourceMetadataUrl,
  McpServer,
  oauthMetadataResponse,
  requireBearerAuth,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";

import { host } from "./host.js";
import { authOptions, refuseEveryToken, serverWithTools, sessionTable } from "./parts.js";

// The SDK's handlers answer on any path, even /robots.txt.
function mounted(handle, elsewhere = () => undefined) {
  const route = (request) =>
    new URL(request.url).pathname === "/mcp"
      ? handle(request)
      : (elsewhere(request) ?? new Response("Not Found", { status: 404 }));
  return getRequestListener(route, { overrideGlobalObjects: false });
}

function handler(name, options) {
  return createMcpHandler(() => serverWithTools(McpServer, name), options).fetch;
}

function stateful(name) {
  const newServer = () => serverWithTools(McpServer, name);
  const table = sessionTable(WebStandardStreamableHTTPServerTransport, newServer);
  const listener = mounted(async (request) => {
    const transport = await table.transportFor(request.headers.get("mcp-session-id"));
    return transport.handleRequest(request);
  });
  return { listener, sessions: table.sessions };
}

function auth(name, origin) {
  const options = authOptions(origin);
  const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(options.resourceServerUrl);
  const gate = requireBearerAuth({ verifier: refuseEveryToken, resourceMetadataUrl });
  const inner = handler(name);
  async function guarded(request) {
    const authInfo = await gate(request);
    return authInfo instanceof Response ? authInfo : inner(request, { authInfo });
  }
  return { listener: mounted(guarded, (request) => oauthMetadataResponse(request, options)) };
}

await host({
  default: (name) => ({ listener: mounted(handler(name)) }),
  modern: (name) => ({ listener: mounted(handler(name, { legacy: "reject" })) }),
  stateful,
  auth,
});
