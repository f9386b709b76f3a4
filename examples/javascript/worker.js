// A worker for one queue, written from docs/protocol.md.
import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "@nats-io/transport-node";
import { attempt } from "./attempt.js";
import { line, parseLeases, request, split } from "./messages.js";

const MAX_SLOTS = 12; // one NATS message holds this many results of the largest size
const MAX_TICKETS = 500; // in one sync

/** Runs handlers[job.kind] for each job until signal aborts, and then lets the running ones finish. */
export async function work(handlers, { url, signal, namespace = "ninesharp", queue = "default", slots = 10, lease = 30_000 }) {
  if (slots > MAX_SLOTS) throw new RangeError(`slots: expected at most ${MAX_SLOTS}`);
  const nc = await open(new URL(url));
  const session = randomUUID().replaceAll("-", "");
  const tickets = []; // each is { dispatchId, job }
  const outcomes = []; // each is { number, report }, with the number of its lease
  const held = new Map(); // by lease number: { stop, timer }, which end the attempt when the lease expires
  let running = 0;
  let missing = true; // whether the next sync asks for the streams and consumers to be created
  let wakeSync = () => {};

  async function pull(priority) {
    const consumer = queue.replace(/[^A-Za-z0-9-]/g, (c) => `_${c.charCodeAt(0).toString(16)}`);
    const subject = `$JS.API.CONSUMER.MSG.NEXT.${namespace}-${priority}.${consumer}`;
    while (!signal.aborted && !nc.isClosed()) {
      if (running >= slots) {
        await sleep(10);
        continue;
      }
      const message = await nc.request(subject, '{"batch":1,"expires":3000000000}', { noMux: true, timeout: 4000 }).catch(() => null);
      if (message?.data.length) {
        message.respond();
        const [, dispatchId, ...jobs] = split(message.string())[0];
        tickets.push(...jobs.map((job) => ({ dispatchId, job })));
        wakeSync();
      } else if (![404, 408].includes(message?.headers?.code)) {
        missing = true;
        await sleep(250);
      }
    }
  }

  // A lease's time counts from when the request that got it was sent.
  function setExpiry(number, sent, expiresIn) {
    const entry = held.get(number);
    if (!entry) return;
    const left = sent + Number(expiresIn) - performance.now();
    clearTimeout(entry.timer);
    entry.timer = setTimeout(() => entry.stop.abort(new Error("the lease is over")), left);
  }

  async function renew() {
    if (held.size === 0) return;
    const body = [...held.keys()].map((number) => line("renew", number, lease)).join("\n");
    const reply = await request(nc, `${namespace}.v1.renew`, body, AbortSignal.timeout(Math.ceil(lease / 3))).catch(() => null);
    for (const [status, number, expiresIn] of reply?.lines ?? []) {
      if (status === "renewed") setExpiry(number, reply.sent, expiresIn);
      if (status === "lost") held.get(number)?.stop.abort(new Error("the lease is lost"));
    }
  }

  async function start(leased, sent) {
    const { number, expiresIn } = leased;
    const stop = new AbortController();
    held.set(number, { stop });
    setExpiry(number, sent, expiresIn);
    running++;
    const sendSave = (body) => request(nc, `${namespace}.v1.save`, body, stop.signal);
    const report = await attempt(handlers, leased, sendSave, stop.signal);
    running--;
    outcomes.push({ number, report });
    wakeSync();
  }

  // Waits until there is something to report, or the next sync is due anyway.
  function idle() {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, 900);
      wakeSync = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  async function sync() {
    let backlog = "0";
    for (let sequence = 1; ; sequence++) {
      const last = signal.aborted && running === 0;
      const free = signal.aborted ? 0 : slots - running;
      const reported = outcomes.splice(0);

      const body = [line("worker", session, sequence, `js-${process.pid}`, queue, last ? 0 : slots, running, free, lease, backlog)];
      if (missing) body.push("missing");
      missing = false;
      for (const { report } of reported) body.push(report);
      for (const [i, { dispatchId, job }] of tickets.splice(0, MAX_TICKETS).entries()) {
        body.push(line(i < free ? "claim" : "return", dispatchId, job));
      }
      const { lines, sent } = await request(nc, `${namespace}.v1.sync`, body.join("\n"));

      for (const { number } of reported) {
        clearTimeout(held.get(number).timer);
        held.delete(number);
      }
      if (last) return;
      for (const leased of parseLeases(lines)) start(leased, sent);

      const [, newBacklog] = lines[0];
      if (newBacklog === backlog && tickets.length === 0 && outcomes.length === 0) await idle();
      backlog = newBacklog;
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
