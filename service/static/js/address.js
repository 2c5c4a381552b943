// The page's own addresses, as in `#live?model=gestures:2`.

export function addressOf(view, model, others = {}) {
  const query = new URLSearchParams(Object.entries({ model, ...others }).filter(([, value]) => value));
  return query.size ? `#${view}?${query}` : `#${view}`;
}

export function readAddress() {
  const [view, search] = location.hash.slice(1).split("?");
  const query = new URLSearchParams(search);
  return { view, query, model: query.get("model") };
}

/** Let a reload or a bookmark come back to this model. */
export function rememberModel(model) {
  history.replaceState(null, "", addressOf(readAddress().view || "try", model));
}
