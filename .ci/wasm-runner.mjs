// Cargo runner for wasm32-unknown-unknown test binaries. That target has no standard output and no arguments, so
// every test runs, and a failure shows as a trap whose stack trace names the test. A program that wants to print
// imports `host.print`.
import { readFile } from "node:fs/promises";

const path = process.argv[2];
Error.stackTraceLimit = 40;
const print = (pointer, length) => {
  const text = new TextDecoder().decode(new Uint8Array(instance.exports.memory.buffer, pointer >>> 0, length));
  console.log(text.trimEnd());
};
const { instance } = await WebAssembly.instantiate(await readFile(path), { host: { print } });
const status = instance.exports.main(0, 0);
console.log(`${path}: ${status === 0 ? "ok" : `failed with status ${status}`}`);
process.exitCode = status === 0 ? 0 : 1;
