// Servers on `@modelcontextprotocol/sdk`, under Express. Usage: sdk1.js PEM MODE...
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import {
  getOAuthProtectedResourceMetadataUrl,
  mcpAuthMetadataRouter,
} from "@modelcontextprotocol/sdk/server/auth/router.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import express from "express";

import { host } from "./host.js";
import { authOptions, refuseEveryToken, serverWithTools, sessionTable } from "./parts.js";

function stateful(name, options) {
  const newServer = () => serverWithTools(McpServer, name);
  const table = sessionTable(StreamableHTTPServerTransport, newServer, options);
  const listener = express().all("/mcp", async (request, response) => {
    const transport = await table.transportFor(request.get("mcp-session-id"));
    await transport.handleRequest(request, response);
  });
  return { listener, sessions: table.sessions };
}

function stateless(name) {
  const listener = express().all("/mcp", async (request, response) => {
    const server = serverWithTools(McpServer, name);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    response.on("close", () => server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  return { listener };
}

function sse(name) {
  const sessions = new Map();
  const listener = express()
    .get("/sse", async (_, response) => {
      const transport = new SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      response.on("close", () => sessions.delete(transport.sessionId));
      await serverWithTools(McpServer, name).connect(transport);
    })
    .post("/messages", async (request, response) => {
      const transport = sessions.get(request.query.sessionId);
      await (transport ? transport.handlePostMessage(request, response) : response.sendStatus(404));
    });
  return { listener, sessions };
}

function auth(name, origin) {
  const options = authOptions(origin);
  const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(options.resourceServerUrl);
  const inner = stateful(name);
  const listener = express()
    .use(mcpAuthMetadataRouter(options))
    .use("/mcp", requireBearerAuth({ verifier: refuseEveryToken, resourceMetadataUrl }))
    .use(inner.listener);
  return { listener, sessions: inner.sessions };
}

await host({
  stateful: (name) => stateful(name),
  json: (name) => stateful(name, { enableJsonResponse: true }),
  stateless,
  sse,
  auth,
});
