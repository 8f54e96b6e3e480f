// What the servers of both SDK generations have in common.
import { randomUUID } from "node:crypto";
import { z } from "zod";

export function serverWithTools(McpServer, name) {
  const server = new McpServer({ name, version: "1.0.0" });
  const say = (text) => ({ content: [{ type: "text", text }] });
  server.registerTool(
    "search",
    { description: "Search the documents.", inputSchema: z.object({ query: z.string() }) },
    ({ query }) => say(`no document mentions ${query}`),
  );
  server.registerTool(
    "fetch",
    { description: "Fetch one document by name.", inputSchema: z.object({ name: z.string() }) },
    ({ name }) => say(`the text of ${name}`),
  );
  return server;
}

// A request with no known session meets a new transport, so that any refusal is the SDK's own.
export function sessionTable(Transport, newServer, options = {}) {
  const sessions = new Map();
  async function transportFor(id) {
    if (sessions.has(id)) return sessions.get(id);
    const transport = new Transport({
      ...options,
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (issued) => sessions.set(issued, transport),
      onsessionclosed: (issued) => sessions.delete(issued),
    });
    await newServer().connect(transport);
    return transport;
  }
  return { sessions, transportFor };
}

export function authOptions(origin) {
  return {
    resourceServerUrl: new URL("/mcp", origin),
    oauthMetadata: {
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
    },
  };
}

export const refuseEveryToken = {
  async verifyAccessToken() {
    throw new Error("no token is valid");
  },
};
