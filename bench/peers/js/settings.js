'use strict';

// Reads a whole number from the environment. It is 0 when unset.
exports.setting = name => Number(process.env[name] || 0);

exports.fail = (error, status = 1) => {
  console.error(error);
  process.exit(status);
};
