// Cargo runner for wasm32-unknown-unknown test binaries. That target has no standard output and no arguments, so
// every test runs, and a failure shows as a trap whose stack trace names the test.
import { readFile } from "node:fs/promises";

const path = process.argv[2];
Error.stackTraceLimit = 40;
const { instance } = await WebAssembly.instantiate(await readFile(path));
const status = instance.exports.main(0, 0);
console.log(`${path}: ${status === 0 ? "ok" : `failed with status ${status}`}`);
process.exitCode = status === 0 ? 0 : 1;
