// Messages are lines of tab-separated fields.
import { setTimeout as sleep } from "node:timers/promises";

export const line = (...fields) => fields.join("\t");

export const split = (text) => text.split("\n").map((row) => row.split("\t"));

/** Permanent is an error that a retry cannot fix. */
export class Permanent extends Error {}

/** Sends the same body until a node answers or signal aborts. Returns the reply's lines, and when its request was sent. */
export async function request(nc, subject, body, signal) {
  while (true) {
    signal?.throwIfAborted();
    const sent = performance.now();
    const reply = await nc.request(subject, body, { timeout: 3000 }).catch((error) => {
      if (nc.isClosed()) throw error;
    });
    const lines = split(reply?.string() ?? "");
    const [status, code, text] = lines[0];
    if (status === "ok") return { lines, sent };
    if (status === "error" && code !== "unavailable") throw new Permanent(JSON.parse(text));
    await sleep(250);
  }
}

/** Returns the leases in the reply to a sync, each with what the job's earlier attempts saved. */
export function parseLeases(lines) {
  const leases = [];
  for (const [type, ...fields] of lines) {
    if (type === "lease") {
      const [number, expiresIn, startIn, id, kind, payload, tenant, _queue, _priority, _key, attempts] = fields;
      leases.push({ number, expiresIn, startIn, id, kind, payload, tenant, attempts, steps: new Map() });
    } else if (type === "saved") {
      const [_progress, checkpoint] = fields;
      leases.at(-1).checkpoint = checkpoint;
    } else if (type === "step") {
      const [name, _at, wakesIn, result] = fields;
      leases.at(-1).steps.set(name, { wakesIn, result });
    }
  }
  return leases;
}
