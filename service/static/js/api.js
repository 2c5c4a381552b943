// Requests to the public API. Addresses are relative to the page, so a proxy may put both under any prefix.

import { checkConnection, watching } from "./connection.js";
import { currentKey, setKey } from "./key.js";

const UNREACHABLE = ["unreachable", "unavailable"];
const PASSING = [...UNREACHABLE, "not_ready", "overloaded", "worker_crashed"];
// Where the API's own words name routes, fields or ids.
const PLAIN_WORDS = {
  example_not_found: "This clip has been removed, perhaps in another tab.",
  event_not_found: "This alert has been deleted, or has expired.",
  job_not_found: "The server no longer knows this training. Train again.",
  training_in_progress: "This model is being trained already, perhaps from another tab. Train again once that has ended.",
  request_timeout: "The server gave up, because this took too long. Use a shorter or smaller video.",
};

export class ApiError extends Error {
  constructor(code, detail) {
    super(PLAIN_WORDS[code] ?? detail);
    this.code = code;
    this.detail = detail;
    this.isUnreachable = UNREACHABLE.includes(code);
    /** The same request may work later. */
    this.isPassing = PASSING.includes(code);
  }
}

const filled = (fields) => Object.entries(fields).filter(([, value]) => (value ?? "") !== "");

export function apiUrl(path, query = {}) {
  const url = new URL(path, document.baseURI);
  url.search = new URLSearchParams(filled(query));
  return url;
}

/** `form` becomes a multipart body without its empty fields, and `json` a JSON body. Throws `ApiError`. */
export async function request(path, { method = "GET", query, form, json, signal, key = currentKey() } = {}) {
  const headers = { ...(key && { Authorization: `Bearer ${key}` }), ...(json && { "Content-Type": "application/json" }) };
  const body = form ? multipart(form) : JSON.stringify(json);
  const response = await watching(fetch(apiUrl(path, query), { method, headers, body, signal, cache: "no-store" })).catch(() => {
    signal?.throwIfAborted();
    checkConnection();
    throw new ApiError("unreachable", "The server did not answer. Check that it is running, then try again.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  if (problem.code === "unauthorized" && key && key === currentKey()) setKey(null);
  if (!problem.code) checkConnection();
  throw explain(problem, response.status);
}

export const requestJson = async (path, options) => (await request(path, options)).json();

export const requestBlob = async (path, options) => (await request(path, options)).blob();

/** The API's own words, except where they speak to programmers or a proxy answered instead. */
export function explain({ code, detail }, status) {
  if (code === "unauthorized" && /\bSend\b/.test(detail)) {
    return new ApiError(code, "The server did not accept this API key. Check that you copied all of it.");
  }
  if (code) return new ApiError(code, detail);
  if (status === 413) return new ApiError("upload_too_large", "This file is larger than the proxy in front of the server allows.");
  return new ApiError("unavailable", `The server answered with error ${status}. Try again shortly.`);
}

function multipart(fields) {
  const form = new FormData();
  for (const [name, value] of filled(fields)) form.append(name, value);
  return form;
}
