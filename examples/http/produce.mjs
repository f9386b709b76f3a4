// Submits a job and waits for it.
import { call } from "./ninesharp.mjs";

const name = process.argv[2] ?? "Ada";
// The key makes a repeat harmless. Make it from what the job is for, such as an order's number.
const { id } = await call("POST", "/v1/jobs", { kind: "greet", payload: { name }, key: `greet-${name}` });
const job = await call("GET", `/v1/jobs/${id}?wait=60s`);
console.log(`${job.state}: ${job.result}`);
