"""The system's Firefox, driven through Marionette. Playwright can drive only its own build."""

import contextlib
import json
import socket
import sys
from pathlib import Path

from lab import started
from waiting import SECONDS, wait_until

_PREFERENCES = {
    # It then chooses a port, and writes that in the profile.
    "marionette.port": 0,
    "network.dns.disabled": True,
}
# WebDriver's codes.
_KEYS = {
    **{"Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Control": "\ue009"},
    **{"Escape": "\ue00c", "End": "\ue010", "ArrowDown": "\ue015"},
}
_NOTE_ERRORS = """(
  window.errors = [],
  addEventListener("error", (event) => window.errors.push(event.message)),
  addEventListener("unhandledrejection", (event) => window.errors.push(String(event.reason))))"""


class Firefox:
    """A running Firefox. Its methods name a part of the page by a CSS selector, and wait for it."""

    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.command("NewSession")
        self.command("SetWindowRect", width=1280, height=800)

    def _read(self):
        """Returns the next message, which is sent as its length, a colon, and JSON."""
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))

    def command(self, name, **arguments):
        """Sends a WebDriver command, and returns its result."""
        message = json.dumps([0, 0, f"WebDriver:{name}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._read()
        # A pane was drawn again as a part of it was being sent. Whoever waits for it looks again.
        if name == "ExecuteScript" and error and error["error"] == "stale element reference":
            return {"value": None}
        assert error is None, error["message"]
        return result

    def open(self, url):
        """Loads a page, and collects its errors from then on in `window.errors`."""
        self.command("Navigate", url=url)
        self.value(_NOTE_ERRORS)

    def value(self, expression):
        """Returns the value of an expression in the page."""
        return self.command("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def wait(self, expression):
        """Returns the value of an expression in the page, once that is true."""
        return wait_until(lambda: self.value(expression), expression)

    def find(self, selector, text=""):
        """Returns the first such part that has this text, once no pane is being drawn."""
        return self.wait(
            "!document.querySelector('.px-viewer [aria-busy=true]') &&"
            f" [...document.querySelectorAll({json.dumps(selector)})]"
            f".find((part) => part.textContent.includes({json.dumps(text)}))"
        )

    def click(self, selector, text=""):
        [identity] = self.find(selector, text).values()
        self.command("ElementClick", id=identity)

    def _act(self, device, actions):
        self.command("PerformActions", actions=[{"type": device, "id": device, "actions": actions}])

    def press(self, *keys):
        """Presses the keys together, and releases them."""
        codes = [_KEYS.get(key, key) for key in keys]
        down = [{"type": "keyDown", "value": code} for code in codes]
        self._act("key", down + [{"type": "keyUp", "value": code} for code in reversed(codes)])

    def drag(self, selector, right):
        """Drags a part `right` pixels to the right."""
        move = {"type": "pointerMove", "y": 0}
        actions = [
            move | {"x": 0, "origin": self.find(selector)},
            {"type": "pointerDown", "button": 0},
            move | {"x": right, "origin": "pointer"},
            {"type": "pointerUp", "button": 0},
        ]
        self._act("pointer", actions)


@contextlib.contextmanager
def launched(folder):
    """Runs Firefox with its profile in a folder, and gives it."""
    program = Path(sys.prefix, "bin/firefox")
    assert program.exists(), "firefox is missing: run the tests with `make matrix`"
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in _PREFERENCES.items())
    (folder / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", folder]
    port = folder / "MarionetteActivePort"
    with (
        started(command, folder, lambda: port.exists() and port.read_text()) as number,
        socket.create_connection(("127.0.0.1", int(number)), 2 * SECONDS) as connection,
        connection.makefile("rwb") as stream,
    ):
        yield Firefox(stream)
