// The API key. It lives in this variable alone: even session storage is written to disk by some browsers.

let key = null;

export const keyChanges = new EventTarget();

export const currentKey = () => key;

export function setKey(value) {
  key = value;
  keyChanges.dispatchEvent(new Event("change"));
}
