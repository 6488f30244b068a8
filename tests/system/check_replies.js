// Checks the replies that the system tests recorded against the served OpenAPI document, and that
// each of its operations succeeded at least once.
// usage: node check_replies.js DIRECTORY
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

const directory = process.argv[2];
const api = JSON.parse(readFileSync(join(directory, "openapi.json"), "utf8"));
const ajv = new Ajv({ strict: false });
addFormats(ajv);
ajv.addSchema(api, "api");

const pointer = (...keys) =>
  keys.map((key) => encodeURIComponent(key.replaceAll("~", "~0").replaceAll("/", "~1"))).join("/");

// Those with the most fixed text first, since a name may hold slashes.
const operations = Object.entries(api.paths)
  .flatMap(([path, item]) =>
    Object.keys(item)
      .filter((method) => method !== "parameters")
      .map((method) => ({
        path,
        method,
        pattern: new RegExp(`^${path.replace("{id}", "\\d+").replace(/\{\w+\}/g, ".+")}$`),
        weight: path.replace(/\{\w+\}/g, "").length,
      })),
  )
  .sort((a, b) => b.weight - a.weight);

function faultOf({ path, method }, reply) {
  const responses = api.paths[path][method].responses;
  const status = [String(reply.status), `${String(reply.status)[0]}XX`, "default"].find(
    (key) => key in responses,
  );
  if (!status && reply.status < 500) {
    return "this status is not described";
  }
  const place = status
    ? (responses[status].$ref ?? `#/${pointer("paths", path, method, "responses", status)}`)
    : "#/components/responses/Problem";
  if (reply.json === null) {
    return null;
  }
  const validate = ajv.getSchema(`api${place}/${pointer("content", reply.type, "schema")}`);
  if (!validate) {
    return `${reply.type} is not described`;
  }
  return validate(reply.json) ? null : ajv.errorsText(validate.errors).replace(/\/\d+/g, "/N");
}

const faults = new Set();
const unseen = new Set(operations);
let count = 0;
for (const name of readdirSync(directory).filter((file) => file.endsWith(".jsonl"))) {
  for (const line of readFileSync(join(directory, name), "utf8").trim().split("\n")) {
    const reply = JSON.parse(line);
    const operation = operations.find(
      ({ method, pattern }) => method === reply.method.toLowerCase() && pattern.test(reply.path),
    );
    const fault = operation
      ? faultOf(operation, reply)
      : reply.status < 300 && reply.method !== "HEAD" && reply.json && "this route is not described";
    if (fault) {
      faults.add(`${reply.method} ${operation?.path ?? reply.path} ${reply.status}: ${fault}`);
    }
    if (reply.status < 300) {
      unseen.delete(operation);
    }
    count++;
  }
}
for (const { method, path } of unseen) {
  faults.add(`${method.toUpperCase()} ${path}: no test saw it succeed`);
}
console.log([...faults, `${count} replies checked, ${faults.size} faults`].join("\n"));
process.exitCode = faults.size > 0 ? 1 : 0;
