// BullMQ, behind the calls that workloads.js makes of a system.
'use strict';
const { Queue, Worker } = require('bullmq');
const Redis = require('ioredis');
const { fail, setting } = require('./settings');

const connection = { host: '127.0.0.1', port: setting('STORE_PORT') };
const queue = new Queue('bench', { connection });
const probe = new Redis(connection);

// BullMQ runs a job at timestamp + delay; giving both makes the due time exact.
function options({ due }) {
  const timestamp = Date.now();
  return { timestamp, delay: Math.max(0, due - timestamp) };
}

exports.open = () => queue.waitUntilReady();
exports.add = job => queue.add('bench', job, options(job));
exports.addBulk = jobs => queue.addBulk(jobs.map(job => ({ name: 'bench', data: job, opts: options(job) })));

exports.addRecurring = job =>
  queue.upsertJobScheduler(`entry-${job.id}`, { every: 60_000, startDate: job.due }, { name: 'bench', data: job });

exports.work = (concurrency, handle) => {
  new Worker('bench', ({ data }) => handle(data), { connection, concurrency }).on('error', error => fail(error));
};

exports.hasFinished = async n => (await probe.zcard(queue.toKey('completed'))) >= n;

exports.storeBytes = async () => {
  const info = await probe.info('memory');
  const field = name => Number(info.match(new RegExp(`^${name}:(\\d+)`, 'm'))[1]);
  return field('used_memory') - field('mem_aof_buffer') - field('mem_clients_normal');
};
