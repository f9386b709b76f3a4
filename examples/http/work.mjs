// Runs jobs one at a time. A job that may run longer than its lease must renew it.
import { call } from "./ninesharp.mjs";

/**
 * @param {{payload: {name: string}}} job
 * @returns {Promise<string>}
 */
async function handle(job) {
  return `Hello, ${job.payload.name}`;
}

for (;;) {
  const lease = await call("POST", "/v1/leases", { worker: "javascript", seconds: 60, wait: "20s" });
  if (!lease) continue;
  const report = await handle(lease.job).then(
    (result) => ({ outcome: "succeeded", result }),
    (error) => ({ outcome: "failed", error: String(error.stack) }),
  );
  // A refusal means that the lease was lost, and the job is another worker's now.
  await call("PUT", `/v1/jobs/${lease.job.id}/results/${lease.lease}`, report).catch(console.error);
}
