// Makes the requests in which a kernel can send what it has held back. See tasks/sender.py.

/** @import { Message, Poll } from "./protocol.js" */
/** @import { Model } from "./types.js" */

/**
 * Makes a request each time that the kernel asks for one. So none pile up while it runs a cell.
 * @param {Model<Message | Poll>} model
 * @returns {() => void} A function that stops the polling.
 */
export function pollWhenAsked(model) {
  const poll = () => model.send({ poll: 0 });
  // Work may have begun before there was a view to hear of it.
  let timer = setTimeout(poll);
  model.on("msg:custom", (/** @type {Message | Poll} */ message) => {
    if (!("poll" in message)) return;
    clearTimeout(timer);
    timer = setTimeout(poll, message.poll);
  });
  return () => clearTimeout(timer);
}
