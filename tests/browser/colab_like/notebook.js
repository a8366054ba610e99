// A notebook that hears only what the kernel sends while it handles one of our requests.
// Each cell's outputs are in a frame of their own, which takes the height of what it holds.

/** @typedef {{header: any, parent_header: any, content: any}} KernelMessage */

const settings = new URLSearchParams(location.search);
const channels = `/api/kernels/${settings.get("kernel")}/channels?token=${settings.get("token")}`;
const socket = new WebSocket(`ws://${location.host}${channels}`);
const connected = new Promise((resolve) => socket.addEventListener("open", resolve));

/** @type {Map<string, {done: () => void, show?: (content: any) => void}>} */
const requests = new Map();
/** @type {Map<string, {state: any, listeners: ((message: KernelMessage) => void)[]}>} */
const comms = new Map();
/** @type {Map<string, (content: any) => void>} */
const displays = new Map();
const seen = { dropped: /** @type {string[]} */ ([]), polls: 0, askedAt: 0 };

/**
 * @param {string} kind
 * @param {any} content
 * @param {(content: any) => void} [show]
 * @returns {Promise<void>}
 */
async function request(kind, content, show) {
  await connected;
  const header = { msg_id: crypto.randomUUID(), msg_type: kind, session: "ours", version: "5.3" };
  socket.send(
    JSON.stringify({ channel: "shell", header, content, parent_header: {}, metadata: {} }),
  );
  seen.polls += Number(content.data?.content?.poll !== undefined);
  seen.askedAt = performance.now();
  return new Promise((done) => requests.set(header.msg_id, { done, show }));
}

socket.addEventListener("message", ({ data }) => {
  const message = JSON.parse(data);
  if (message.channel !== "iopub") return;
  const { content, header, parent_header: parent } = message;
  const [kind, own] = [header.msg_type, requests.get(parent.msg_id)];
  const comm = comms.get(content.comm_id);
  if (!own) {
    if (kind !== "status") seen.dropped.push(kind);
  } else if (kind === "status" && content.execution_state === "idle") {
    requests.delete(parent.msg_id);
    own.done();
  } else if (kind === "comm_open") {
    comms.set(content.comm_id, { state: content.data.state, listeners: [] });
  } else if (kind === "comm_msg" || kind === "comm_close") {
    if (!comm) throw new Error(`${kind} for a comm that was never opened`);
    if (content.data.method === "update") Object.assign(comm.state, content.data.state);
    for (const listener of comm.listeners) listener(message);
  } else if (kind === "update_display_data") displays.get(content.transient.display_id)?.(content);
  else if (kind === "display_data" || kind === "execute_result") own.show?.(content);
  else if (kind === "error") throw new Error(content.traceback.join("\n"));
  else if (kind === "stream" && content.name === "stderr") throw new Error(content.text);
});

/** @param {string} code */
async function runCell(code) {
  const frame = Object.assign(document.createElement("iframe"), { src: "outputs.html" });
  frame.style.cssText = "display: block; width: 100%; height: 0; border: none";
  const loaded = new Promise((resolve) => frame.addEventListener("load", resolve));
  document.body.append(frame);
  await loaded;
  const { document: inner, addOutput } = /** @type {any} */ (frame.contentWindow);
  inner.documentElement.setAttribute("theme", settings.get("theme"));
  new ResizeObserver(() => {
    requestAnimationFrame(() => frame.style.setProperty("height", `${inner.body.offsetHeight}px`));
  }).observe(inner.body);
  await request("execute_request", { code, silent: false }, (content) => {
    displays.set(content.transient?.display_id, addOutput(content));
  });
}

Object.assign(window, { comms, request, runCell, seen });

export {};
