// The controller's public routes, and the token that opens them.

const TOKEN_KEY = "sunward.token";
const PATIENCE_MS = 20_000;
const RECONNECT_MS = 3000;

export class Problem extends Error {
  /** @param {string} detail @param {number} status 0 if no answer came @param {string | null} [field] */
  constructor(detail, status, field = null) {
    super(detail);
    this.status = status;
    this.field = field;
  }
}

export const token = () => sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY);

/** @param {string} secret @param {boolean} lasts beyond this tab */
export const keepToken = (secret, lasts) =>
  (lasts ? localStorage : sessionStorage).setItem(TOKEN_KEY, secret);

export function forgetToken() {
  sessionStorage.removeItem(TOKEN_KEY);
  localStorage.removeItem(TOKEN_KEY);
}

/** With its "?". Empty values are left out. @param {Query} query */
export function queryString(query) {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

/**
 * @param {string} method @param {string} path after /v1/
 * @param {object} [body] @param {Record<string, string>} [headers]
 * @returns {Promise<any>}
 */
export async function send(method, path, body, headers) {
  const secret = token();
  const response = await fetch(`v1/${path}`, {
    method,
    body: body && JSON.stringify(body),
    headers: { Authorization: `Bearer ${secret}`, "Content-Type": "application/json", ...headers },
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => {
    throw new Problem("The controller does not answer.", 0);
  });
  const json = await response.json().catch(() => null);
  if (response.ok && json) {
    return json;
  }
  const problem = new Problem(json?.detail ?? `The answer was not JSON (status ${response.status}).`,
    response.status, json?.field);
  if (response.status === 401 && secret === token()) {
    dispatchEvent(new CustomEvent("refused", { detail: problem }));
  }
  throw problem;
}

/** @type {Map<string, Promise<any>>} */
const justAsked = new Map();

/** Panels that ask the same thing at once share one request. @param {string} path @param {Query} [query] */
export function get(path, query = {}) {
  const target = path + queryString(query);
  const answer = justAsked.get(target) ?? send("GET", target);
  justAsked.set(target, answer);
  queueMicrotask(() => justAsked.clear());
  return answer;
}

/**
 * Reads the stream of events until `signal`, and comes back to it after any loss.
 * @param {AbortSignal} signal @param {() => void} onChange @param {(isLive: boolean) => void} onState
 */
export async function follow(signal, onChange, onState) {
  for (let wasLost = false; !signal.aborted; wasLost = true) {
    const response = await fetch("v1/events", { headers: { Authorization: `Bearer ${token()}` }, signal })
      .catch(() => null);
    const reader = response?.ok ? response.body?.getReader() : null;
    if (reader) {
      onState(true);
      if (wasLost) {
        onChange();
      }
      while ((await reader.read().catch(() => null))?.value) {
        onChange();
      }
    }
    if (!signal.aborted) {
      onState(false);
      onChange();
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }
}
