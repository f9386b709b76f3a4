// A worker for one queue, written from docs/protocol.md.
import { createHash, randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { connect } from "@nats-io/transport-node";
import { attempt } from "./attempt.js";
import { ask, line, split } from "./messages.js";

const MAX_SLOTS = 12; // so many of the largest results fit in one NATS message

/** Runs handlers[job.kind] for each job until signal aborts, and then lets the running ones finish. */
export async function work(handlers, { url, signal, namespace = "ninesharp", queue = "default", slots = 10, lease = 30_000 }) {
  if (slots > MAX_SLOTS) throw new RangeError(`slots: expected at most ${MAX_SLOTS}`);
  const nc = await open(new URL(url));
  const session = randomUUID().replaceAll("-", "");
  const tickets = []; // each is [generation, job]
  const outcomes = []; // each is [lease, line]
  const held = new Map(); // by lease: its AbortController, and the timer of its end
  let running = 0;
  let missing = true;
  let wake = () => {};

  async function pull(priority) {
    const consumer = queue.replace(/[^A-Za-z0-9-]/g, (c) => `_${c.charCodeAt(0).toString(16)}`);
    const subject = `$JS.API.CONSUMER.MSG.NEXT.${namespace}-${priority}.${consumer}`;
    while (!signal.aborted && !nc.isClosed()) {
      if (running >= slots) {
        await pause(10);
        continue;
      }
      const message = await nc.request(subject, '{"batch":1,"expires":3000000000}', { noMux: true, timeout: 4000 }).catch(() => null);
      if (message?.data.length) {
        message.respond();
        const [[, generation, ...jobs]] = split(message.string());
        tickets.push(...jobs.map((job) => [generation, job]));
        wake();
      } else if (![404, 408].includes(message?.headers?.code)) {
        missing = true;
        await pause(250);
      }
    }
  }

  // A lease's time counts from when the request that got it was sent.
  function extend(number, sent, expiresIn) {
    const holding = held.get(number);
    if (!holding) return;
    clearTimeout(holding.timer);
    holding.timer = setTimeout(() => holding.stop.abort(new Error("the lease is over")), sent + Number(expiresIn) - performance.now());
  }

  async function renew() {
    if (held.size === 0) return;
    const request = [...held.keys()].map((number) => line("renew", number, lease)).join("\n");
    const reply = await ask(nc, `${namespace}.v1.renew`, request, AbortSignal.timeout(Math.ceil(lease / 3))).catch(() => null);
    for (const [word, number, expiresIn] of reply?.lines ?? []) {
      if (word === "renewed") extend(number, reply.sent, expiresIn);
      if (word === "lost") held.get(number)?.stop.abort(new Error("the lease is lost"));
    }
  }

  async function start(grant, sent) {
    const [, number, expiresIn] = grant[0];
    const stop = new AbortController();
    held.set(number, { stop });
    extend(number, sent, expiresIn);
    running++;
    const save = (request) => ask(nc, `${namespace}.v1.save`, request, stop.signal);
    const outcome = await attempt(handlers, grant, save, stop.signal);
    running--;
    outcomes.push([number, outcome]);
    wake();
  }

  async function sync() {
    for (let sequence = 1, backlog = "0"; ; sequence++) {
      const last = signal.aborted && running === 0;
      const free = signal.aborted ? 0 : slots - running;
      const reported = outcomes.splice(0);
      const request = [
        line("worker", session, sequence, `js-${process.pid}`, queue, last ? 0 : slots, running, free, lease, backlog),
        ...(missing ? ["missing"] : []),
        ...reported.map(([, outcome]) => outcome),
        ...tickets.splice(0, 500).map((ticket, i) => line(i < free ? "claim" : "return", ...ticket)),
      ];
      missing = false;
      const { lines, sent } = await ask(nc, `${namespace}.v1.sync`, request.join("\n"));
      for (const [number] of reported) {
        clearTimeout(held.get(number).timer);
        held.delete(number);
      }
      if (last) return;

      const grants = []; // each is a lease line, and the lines that follow it
      for (const fields of lines) {
        if (fields[0] === "lease") grants.push([fields]);
        else grants.at(-1)?.push(fields);
      }
      for (const grant of grants) start(grant, sent);

      const changed = lines[0][1] !== backlog;
      backlog = lines[0][1];
      if (!changed && tickets.length + outcomes.length === 0) {
        await new Promise((resolve) => {
          const timer = setTimeout(resolve, 900);
          wake = () => resolve(clearTimeout(timer));
        });
      }
    }
  }

  const renewals = setInterval(renew, lease / 3);
  for (const priority of ["high", "normal", "low"]) pull(priority);
  try {
    await sync();
  } finally {
    clearInterval(renewals);
    await nc.close();
  }
}

// open takes a worker's token as nats://TOKEN@host.
function open({ host, username: token }) {
  const options = { servers: host, name: randomUUID(), waitOnFirstConnect: true, maxReconnectAttempts: -1, pingInterval: 3000 };
  if (!token) return connect(options);
  const hash = createHash("sha256").update(`${token} ${options.name}`).digest("hex").slice(0, 32);
  return connect({ ...options, token, inboxPrefix: `_INBOX.${hash}` });
}
