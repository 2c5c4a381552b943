// Work that can be called off.

/** Holds one piece of work at a time, so that a slow old answer cannot overwrite a newer one. */
export class Latest {
  #controller = new AbortController();

  /** Call off the last piece, and return the signal for the next. */
  begin() {
    this.cancel();
    this.#controller = new AbortController();
    return this.#controller.signal;
  }

  cancel() {
    this.#controller.abort();
  }
}

/** Runs work one piece after another, whether or not the last one failed. */
export class Queue {
  #last = Promise.resolve();

  add(work) {
    const outcome = this.#last.then(work);
    this.#last = outcome.catch(() => {});
    return outcome;
  }
}

export function sleep(seconds, signal = new AbortController().signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort, { once: true });
    setTimeout(() => {
      signal.removeEventListener("abort", abort);
      resolve();
    }, 1000 * seconds);
  });
}

/** An address for `blob` that lasts until `signal` aborts. */
export function temporaryUrl(blob, signal) {
  signal.throwIfAborted();
  const url = URL.createObjectURL(blob);
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}
