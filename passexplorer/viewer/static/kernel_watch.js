// Notices when the kernel does not answer.

const PATIENCE = 1500;
const LOOK_EVERY = 500;

export class KernelWatch {
  /**
   * @param {() => void} ping Sends a message that the kernel returns at once.
   * @param {() => string | undefined} status The front end's word for the kernel, if it has one.
   * @param {(words: string) => void} say
   */
  constructor(ping, status, say) {
    this.ping = ping;
    this.status = status;
    this.say = say;
    this.timer = 0;
  }

  /** The user has done something that needs the kernel. */
  expect() {
    if (this.timer) return;
    const start = performance.now();
    let quietLooks = 0;
    this.timer = setInterval(() => {
      const waited = performance.now() - start;
      const status = this.status();
      // A kernel that has been restarted is idle, and knows nothing of this widget.
      quietLooks = status && status !== "busy" ? quietLooks + 1 : 0;
      if (waited < PATIENCE) return;
      const time = `${Math.floor(waited / 1000)} s`;
      if (quietLooks * LOOK_EVERY >= PATIENCE) {
        this.say("The kernel has stopped, or has been restarted. Run the cell again.");
      } else if (status) this.say(`The kernel has been busy for ${time}. This waits for it.`);
      else this.say(`The kernel is busy, or gone: it has not answered for ${time}.`);
    }, LOOK_EVERY);
    this.ping();
  }

  heard() {
    clearInterval(this.timer);
    this.timer = 0;
    this.say("");
  }
}
