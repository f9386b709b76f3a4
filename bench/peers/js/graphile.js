// Graphile Worker, behind the calls that workloads.js makes of a system.
'use strict';
const { Logger, makeWorkerUtils, run } = require('graphile-worker');
const { fail, setting } = require('./settings');

const connectionString = `postgres://bench@127.0.0.1:${setting('STORE_PORT')}/postgres`;
const logger = new Logger(() => (level, message) => level === 'error' && console.error(message));
const JOBS = 'graphile_worker._private_jobs';

// Graphile Worker deletes a job that succeeds. The other systems keep theirs, so a trigger copies it.
const KEPT_COLUMNS = 'id, task_id, payload, priority, run_at, attempts, max_attempts, created_at, revision';
const KEEP_FINISHED_JOBS = `
  CREATE TABLE finished (LIKE ${JOBS}, PRIMARY KEY (id));
  CREATE FUNCTION keep_finished() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO finished (${KEPT_COLUMNS}, updated_at, is_available) SELECT ${KEPT_COLUMNS}, now(), false FROM deleted;
    RETURN NULL;
  END $$;
  CREATE TRIGGER keep_finished AFTER DELETE ON ${JOBS} REFERENCING OLD TABLE AS deleted
    FOR EACH STATEMENT EXECUTE FUNCTION keep_finished()`;

let utils;
const query = text => utils.withPgClient(client => client.query(text));

exports.open = async () => {
  utils = await makeWorkerUtils({ connectionString, logger, maxPoolSize: setting('POOL') });
  await utils.migrate();
  await query(KEEP_FINISHED_JOBS);
};

exports.add = job => utils.addJob('bench', job, { runAt: new Date(job.due) });
exports.addBulk = jobs => utils.addJobs(jobs.map(job => ({ identifier: 'bench', payload: job, runAt: new Date(job.due) })));

exports.work = (concurrentJobs, handle) => {
  const worker = {
    connectionString,
    concurrentJobs,
    maxPoolSize: 25,
    pollInterval: setting('POLL_MS'),
    localQueue: { size: setting('LOCAL_QUEUE'), refetchDelay: { durationMs: 10 } },
    completeJobBatchDelay: 0,
    failJobBatchDelay: 0,
  };
  run({ logger, noHandleSignals: true, taskList: { bench: handle }, preset: { worker } }).catch(fail);
};

exports.hasFinished = async () => (await query(`SELECT 1 FROM ${JOBS} LIMIT 1`)).rowCount === 0;
exports.storeBytes = async () => Number((await query(`SELECT pg_total_relation_size('${JOBS}') AS bytes`)).rows[0].bytes);
