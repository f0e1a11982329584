// Asks the server.

/** @type {Diagnostic} */
export const UNREACHABLE = {
  severity: "Error",
  at: null,
  message: "weir does not answer",
  help: ["start `weir explore` again on this port, and the page will go on where it was"],
};

/**
 * @template {keyof Answers} K
 * @param {K} what
 * @param {{ version: number, array?: string, attributes?: MemoryAttributes }} question
 * @returns {Promise<Outcome<Answers[K]>>}
 */
export async function ask(what, question) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(`api/${what}`, { method: "POST", headers, body: JSON.stringify(question) });
    if (response.ok) return await response.json();
    return { refusal: { ...UNREACHABLE, message: (await response.text()).trim(), help: [] } };
  } catch {
    return { refusal: UNREACHABLE };
  }
}

/**
 * Gives a function that starts some work. While that runs, further calls come to one more run after it.
 * @param {() => Promise<void>} work
 */
export function oneAtATime(work) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      isRunning = false;
    }
  };
}
