// Requests to the public API. Addresses are relative to the page, so a proxy may put both under any prefix.

import { currentKey, setKey } from "./key.js";

export class ApiError extends Error {
  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

export function apiUrl(path, query = {}) {
  const url = new URL(path, document.baseURI);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return url;
}

/** `form` becomes a multipart body without its empty fields, and `json` a JSON body. Throws `ApiError`. */
export async function request(path, { method = "GET", query, form, json, signal, key = currentKey() } = {}) {
  const headers = { ...(key && { Authorization: `Bearer ${key}` }), ...(json && { "Content-Type": "application/json" }) };
  const body = form ? multipart(form) : JSON.stringify(json);
  const response = await fetch(apiUrl(path, query), { method, headers, body, signal, cache: "no-store" }).catch(() => {
    signal?.throwIfAborted();
    throw new ApiError("unreachable", "The server did not answer. Check that it is running, then try again.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  if (problem.code === "unauthorized" && key && key === currentKey()) setKey(null);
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
  for (const [name, value] of Object.entries(fields)) if (value) form.append(name, value);
  return form;
}
