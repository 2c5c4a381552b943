// How this server is set up, from its OpenAPI document, which needs no key.

import { requestJson } from "./api.js";

export const server = { requiresKey: false, methods: [], defaultMethod: null };

export async function learnAboutServer() {
  const { paths, components } = await requestJson("openapi.json");
  const { method } = components.schemas.TrainingOptions.properties;
  server.requiresKey = "security" in paths["/recognize"].post;
  server.methods = method.enum;
  server.defaultMethod = method.default;
}
