// How this server is set up, from its OpenAPI document, which needs no key.

import { requestJson } from "./api.js";

export const server = { isKnown: false, requiresKey: false };

export async function learnAboutServer() {
  const { paths } = await requestJson("openapi.json");
  server.requiresKey = "security" in paths["/recognize"].post;
  server.isKnown = true;
}
