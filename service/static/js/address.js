// The page's own addresses, as in `#live?model=gestures:2`.

export const addressOf = (view, model) => (model ? `#${view}?${new URLSearchParams({ model })}` : `#${view}`);

export function readAddress() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view, model: new URLSearchParams(query).get("model") };
}

/** Let a reload or a bookmark come back to this model. */
export function rememberModel(model) {
  history.replaceState(null, "", addressOf(readAddress().view || "try", model));
}
