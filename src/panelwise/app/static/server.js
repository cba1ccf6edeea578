// Talking to the server. Addresses are relative, so each carries the token.

import { learn, t } from "./words.js";

/** What to tell the user. `state` is "refused" for bad input, "failed" for a fault, or "gone". */
export class Problem extends Error {
  constructor(state, message) {
    super(message);
    this.state = state;
  }
}

export async function ask(address, options = {}) {
  let response;
  try {
    response = await fetch(address, options);
  } catch {
    options.signal?.throwIfAborted();
    // A file that was moved or changed since it was chosen fails in the same way as a stopped server.
    throw new Problem(options.body instanceof File ? "unsent" : "gone");
  }
  if (response.status === 403) throw new Problem("gone");
  if (response.status >= 500) throw new Problem("failed", response.statusText);
  const body = await response.json();
  if (!response.ok) throw new Problem("refused", body.message);
  return body;
}

export const setup = await ask("forms");

/** Let the server forget an upload or a job. If it has stopped, it already has. */
export const discard = (kind, id) => fetch(`${kind}/${id}`, { method: "DELETE" }).catch(() => {});

export async function upload(file, signal) {
  if (file.size > setup.fileBytes) {
    throw new Problem("large", t("problem.size", { name: file.name, limit: setup.fileBytes / 1e6 }));
  }
  const { id } = await ask(`uploads?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file, signal });
  return { id, name: file.name };
}

/** Start a job and follow it to its end. Aborting the signal cancels it. */
export async function job(address, order, signal, onProgress) {
  const { id } = await ask(address, { method: "POST", body: JSON.stringify(order) });
  try {
    for (;;) {
      const status = await ask(`jobs/${id}`, { signal });
      learn(status.japanese);
      if (status.state === "done") return { id, ...status.view };
      if (status.message) throw new Problem(status.state, status.message);
      onProgress(status);
    }
  } catch (error) {
    discard("jobs", id);
    throw error;
  }
}
