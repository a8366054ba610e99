// Notices when the kernel does not answer.

const MILLISECONDS_BEFORE_WARNING = 1500;
const MILLISECONDS_BETWEEN_CHECKS = 500;

/** Warns the user while the kernel is slow to answer, or has gone. */
export class KernelWatch {
  /**
   * Makes a watch that is not yet waiting for anything.
   * @param {() => void} ping Sends a message that the kernel returns at once.
   * @param {() => string | undefined} status The front end's word for the kernel, if it has one.
   * @param {(warning: string) => void} warn Shows a warning, or with "" removes it.
   */
  constructor(ping, status, warn) {
    this.ping = ping;
    this.status = status;
    this.warn = warn;
    this.timer = 0;
  }

  /** Starts to wait for the kernel, since the user has done something that needs it. */
  expectReply() {
    if (this.timer) return;
    const start = performance.now();
    let idleChecks = 0;
    this.timer = setInterval(() => {
      const waited = performance.now() - start;
      const status = this.status();
      // A kernel that has been restarted is idle, and knows nothing of this widget.
      idleChecks = status && status !== "busy" ? idleChecks + 1 : 0;
      if (waited < MILLISECONDS_BEFORE_WARNING) return;
      const time = `${Math.floor(waited / 1000)} s`;
      if (idleChecks * MILLISECONDS_BETWEEN_CHECKS >= MILLISECONDS_BEFORE_WARNING) {
        this.warn("The kernel has stopped, or has been restarted. Run the cell again.");
      } else if (status) this.warn(`The kernel has been busy for ${time}. This waits for it.`);
      else this.warn(`The kernel is busy, or gone: it has not answered for ${time}.`);
    }, MILLISECONDS_BETWEEN_CHECKS);
    this.ping();
  }

  /** Stops waiting for the kernel, and removes any warning. */
  stopWaiting() {
    clearInterval(this.timer);
    this.timer = 0;
    this.warn("");
  }
}
