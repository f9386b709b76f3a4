// One attempt at a job: what its handler gets, and the outcome that it comes to.
import { setTimeout as pause } from "node:timers/promises";
import { line, Permanent } from "./messages.js";

const MAX_BYTES = 64 * 1024;
const MAX_DEPTH = 256;

class Asleep extends Error {
  constructor(wait) {
    super("asleep");
    this.wait = wait;
  }
}

const decode = (field) => (field ? JSON.parse(field) : undefined);

// A result that a node refuses would take its whole sync with it, so it is checked here.
function encode(value) {
  const depths = new Map();
  const text = JSON.stringify(value, function (_, item) {
    if (item && typeof item === "object") depths.set(item, (depths.get(this) ?? 0) + 1);
    if (depths.get(item) > MAX_DEPTH) throw new Permanent(`expected at most ${MAX_DEPTH} levels of JSON`);
    return item;
  });
  if (Buffer.byteLength(text ?? "") > MAX_BYTES) throw new Permanent(`expected at most ${MAX_BYTES} bytes of JSON`);
  return text;
}

/** Runs the job of a lease line, which what it saved may follow, and returns the line of its outcome. */
export async function attempt(handlers, [granted, ...saved], send, signal) {
  const [, lease, , startIn, id, kind, payload, tenant, , , , attempts] = granted;
  const steps = new Map(saved.filter(([word]) => word === "step").map(([, name, , wakesIn, result]) => [name, { wakesIn, result }]));
  const used = new Set();
  let sequence = 0;
  let saving = Promise.resolve();

  // One at a time, in order.
  async function save(...fields) {
    const request = line("save", lease, ++sequence, ...fields);
    const answered = saving.then(() => send(request));
    saving = answered.catch(() => {});
    if ((await answered).lines[1][0] === "lost") throw new Error("the lease is lost");
  }

  function recorded(name) {
    if (used.has(name) || !/^\P{Cc}+$/u.test(name)) throw new Permanent(`the step name ${JSON.stringify(name)} is used twice, or is not a name`);
    used.add(name);
    return steps.get(name);
  }

  const job = {
    id: Number(id),
    tenant,
    attempts: Number(attempts),
    payload: decode(payload),
    rawPayload: payload, // JSON.parse rounds large numbers
    checkpoint: decode(saved.find(([word]) => word === "saved")?.[2]),
    signal, // aborts when the lease is over

    save: ({ progress, checkpoint }) => save(progress, encode(checkpoint)),

    async step(name, run) {
      const step = recorded(name);
      const result = step ? step.result : encode(await run());
      if (!step) await save("", "", name, "", result);
      return decode(result);
    },

    async sleep(name, milliseconds) {
      const step = recorded(name);
      const wait = step ? Number(step.wakesIn) : Math.max(0, Math.ceil(milliseconds));
      if (!step) await save("", "", name, wait);
      if (wait > 0) throw new Asleep(wait);
    },
  };

  try {
    await pause(Math.ceil(startIn / 1000));
    signal.throwIfAborted();
    if (!Object.hasOwn(handlers, kind)) throw new Error(`no handler for kind ${kind}`);
    return line("succeeded", id, lease, encode(await handlers[kind](job)));
  } catch (error) {
    if (error instanceof Asleep) return line("snoozed", id, lease, error.wait);
    return line("failed", id, lease, JSON.stringify(String(error).slice(0, 4096)), error instanceof Permanent ? "permanent" : "");
  } finally {
    await saving;
  }
}
