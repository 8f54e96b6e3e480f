// Serves each mode on its own port, and talks to the parent just as `sdk_app.py` does.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { createInterface } from "node:readline";

const LIFETIME_SECONDS = 600;

// A builder gives a request listener and, if its mode has sessions, the map that holds them.
export async function host(builders) {
  setTimeout(() => process.exit(1), LIFETIME_SECONDS * 1000);
  const [pemFile, ...modes] = process.argv.slice(2);
  const pem = readFileSync(pemFile);
  const ports = {};
  const held = {};
  for (const mode of modes) {
    const server = createServer({ key: pem, cert: pem }).listen(0, "127.0.0.1");
    await once(server, "listening");
    ports[mode] = server.address().port;
    const origin = `https://localhost:${ports[mode]}`;
    const { listener, sessions } = builders[mode](`sdk-${mode}`, origin);
    held[mode] = sessions ?? openResponses(server);
    server.on("request", listener);
  }
  console.log(JSON.stringify(ports));
  for await (const mode of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(held[mode].size));
  }
  // The pipe also closes when the parent dies. A graceful stop would wait on open streams.
  process.exit(0);
}

// Without sessions, a stream is all that a client can leave open.
function openResponses(server) {
  const open = new Set();
  server.on("request", (_, response) => {
    open.add(response);
    response.on("close", () => open.delete(response));
  });
  return open;
}
