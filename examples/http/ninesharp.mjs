// One call of ninesharp's HTTP API, for Node.js 18 or later.
import { setTimeout as sleep } from "node:timers/promises";

const server = process.env.NINESHARP_SERVER ?? "http://127.0.0.1:8900";
const headers = { Authorization: `Bearer ${process.env.NINESHARP_TOKEN ?? ""}` };

/**
 * Returns the reply, or null for a 204. Repeats the request while the node is down or busy.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function call(method, path, body) {
  while (true) {
    const reply = await fetch(server + path, { method, headers, body: JSON.stringify(body) })
      .catch((error) => console.error("no answer:", error.cause ?? error));
    if (!reply || [429, 502, 503].includes(reply.status)) {
      await sleep(1000);
      continue;
    }
    if (!reply.ok) throw new Error(await reply.text());
    return reply.status === 204 ? null : reply.json();
  }
}
