// Messages are lines of tab-separated fields.
import { setTimeout as pause } from "node:timers/promises";

export const line = (...fields) => fields.join("\t");

export const split = (text) => text.split("\n").map((row) => row.split("\t"));

/** Permanent is an error that no retry can mend. */
export class Permanent extends Error {}

/** Sends the same request until a node answers or signal aborts. Returns the reply, and when its request was sent. */
export async function ask(nc, subject, request, signal) {
  for (;;) {
    signal?.throwIfAborted();
    const sent = performance.now();
    const reply = await nc.request(subject, request, { timeout: 3000 }).catch((error) => {
      if (nc.isClosed()) throw error;
    });
    const lines = split(reply?.string() ?? "");
    const [word, code, text] = lines[0];
    if (word === "ok") return { lines, sent };
    if (word === "error" && code !== "unavailable") throw new Permanent(JSON.parse(text));
    await pause(250);
  }
}
