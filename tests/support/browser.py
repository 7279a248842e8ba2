"""Headless Chromium, driven through a pipe by its DevTools protocol: real clicks and typing, and no network."""

import json
import os
import subprocess
from contextlib import contextmanager

from support.tools import need

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe --window-size=1100,1000"
)
_KEYS = {"Tab": (9, ""), "Enter": (13, "\r"), "Escape": (27, ""), " ": (32, " "), "ArrowDown": (40, "")}


class Browser:
    def __init__(self, process):
        self._process, self._count, self._session, self._unread = process, 0, {}, b""
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != self._count:
            pass
        return answer["result"]

    def open(self, path):
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def back(self):
        history = self.send("Page.getNavigationHistory")
        self.events.clear()
        self.send("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"] - 1]["id"])
        while not self.seen("Page.frameStoppedLoading"):
            self._receive()

    def speak(self, language):
        self.send("Emulation.setLocaleOverride")
        self.send("Emulation.setLocaleOverride", locale=language)
        self.send("Emulation.setUserAgentOverride", userAgent="Chromium", acceptLanguage=language)

    def resize(self, width, height):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def press(self, *keys):
        """Each is a character, or one of _KEYS."""
        for key in keys:
            code, text = _KEYS.get(key, (0, key))
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text)
            self.send("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def evaluate(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, attribute):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((it) => it.{attribute})")

    def click(self, selector):
        self.each(selector, "scrollIntoView({block: 'center'})")
        (box,) = self.each(selector, "getBoundingClientRect().toJSON()")
        for kind in ("mousePressed", "mouseReleased"):
            self.send(
                "Input.dispatchMouseEvent", type=kind, x=box["x"] + 9, y=box["y"] + 9, button="left", clickCount=1
            )

    def type(self, selector, text):
        """In place of what the box holds."""
        self.click(selector)
        self.each(selector, "select()")
        self.send("Input.insertText", text=text)

    def choose(self, selector, value):
        """For lists and calendars, whose pop-ups a headless browser does not draw."""
        self.each(selector, f"value = {json.dumps(value)}")
        for kind in ("input", "change"):
            self.each(selector, f"dispatchEvent(new Event('{kind}', {{bubbles: true}}))")

    def _receive(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "Chromium has stopped"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message


@contextmanager
def chromium(profile):
    flags = [*_FLAGS.split(), f"--user-data-dir={profile}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    # Chromium reads its commands from descriptor 3 and answers on 4.
    command = [need("sh"), "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", need("chromium"), *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
