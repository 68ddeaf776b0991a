"""Using a page in headless Chromium, through the DevTools protocol on a pipe."""

import base64
import json
import os
import select
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count, product

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]
WATCH = """
window.incidents = [];
window.alert = (text) => incidents.push(`alert ${text}`);
addEventListener("error", (event) => incidents.push(event.message));
addEventListener("securitypolicyviolation", (event) => incidents.push(event.blockedURI));
window.$$ = (selector) => [...document.querySelectorAll(selector)];
"""
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
SHIFT = 8
DESKTOP, PHONE = (1400, 900), (390, 800)
PATIENCE = 120  # seconds


class Browser:
    """One tab. Any alert, error or blocked request in its page fails the test."""

    def __init__(self, process):
        self._process, self._unread, self._events, self._ids = process, b"", [], count()
        self._attach()

    def _attach(self):
        self._session = {}
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Page.enable")
        self.send("Page.addScriptToEvaluateOnNewDocument", source=WATCH)
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    @contextmanager
    def another_tab(self):
        """Within it, everything acts on a new tab."""
        first = self._session
        self._attach()
        try:
            yield self
        finally:
            self.send("Page.close")
            self._session = first

    def send(self, method, **params):
        message = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        reply = self._wait(lambda reply: reply.get("id") == message["id"])
        assert "error" not in reply, reply
        return reply["result"]

    def _wait(self, wanted):
        while not (found := next(filter(wanted, self._events), None)):
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            part = os.read(self._process.stdout.fileno(), 1 << 20)
            assert part, "Chromium has quit"
            *whole, self._unread = (self._unread + part).split(b"\0")
            self._events += map(json.loads, whole)
        return found

    @contextmanager
    def until(self, event, **params):
        """Waits at its end for an event that came since its start."""
        self._events.clear()
        yield
        self._wait(lambda m: m.get("method") == event and params.items() <= m["params"].items())

    def open(self, page, query="", size=DESKTOP, scheme="light"):
        """`page` is a path, or the address of one that a test serves."""
        address = page if isinstance(page, str) else page.resolve().as_uri()
        if query.startswith("#"):  # or a page that is open already would not load
            self.open("about:blank")
        (width, height), phone = size, size == PHONE
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": phone}
        self.send("Emulation.setDeviceMetricsOverride", **screen)
        self.send("Emulation.setTouchEmulationEnabled", enabled=phone)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.send("Emulation.setEmulatedMedia", features=[preference])
        with self.until("Page.loadEventFired"):
            self.send("Page.navigate", url=address + query)
        self.run("")
        return self

    def reload(self):
        with self.until("Page.loadEventFired"):
            self.send("Page.reload")

    def back(self):
        """Within the page."""
        self.run("history.back(); return new Promise((done) => (onpopstate = () => done()))")

    def run(self, script):
        """What the body of a function returns. `$$(selector)` lists nodes."""
        expression = f"(async () => [await (() => {{ {script}\n}})(), incidents])()"
        reply = self.send(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply["exceptionDetails"]
        answer, incidents = reply["result"]["value"]
        assert incidents == []
        return answer

    def wait_for(self, condition):
        """Until this expression holds in the page."""
        self.run(f"""return new Promise(function check(done) {{
            if ({condition}) done();
            else setTimeout(check, 10, done);
        }})""")

    def each(self, selector, expression):
        """The `expression` of each `node`."""
        return self.run(f"return $$({json.dumps(selector)}).map((node) => {expression})")

    def texts(self, selector):
        return self.each(selector, r"node.textContent.replace(/\s+/g, ' ').trim()")

    def press(self, *keys, repeats=0, flagged=True, modifiers=0):
        """A held key `repeats`, which not every system has `flagged`."""
        for key in keys:
            text = {"Enter": "\r"}.get(key, "" if key in KEY_CODES else key)
            named = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key) or ord(key.upper())}
            named["modifiers"] = modifiers
            self.send("Input.dispatchKeyEvent", type="keyDown", text=text, **named)
            for _ in range(repeats):
                again = named | {"autoRepeat": flagged}
                self.send("Input.dispatchKeyEvent", type="keyDown", text=text, **again)
            self.send("Input.dispatchKeyEvent", type="keyUp", **named)

    def fill(self, selector, text):
        """Type over what a field holds."""
        self.click(selector)
        self.run("document.activeElement.select()")
        self.send("Input.insertText", text=str(text))

    def _middle(self, selector):
        # A closed card steps back in the history a moment later, which also scrolls the page.
        self.run("""
            const isClosing = () => history.state?.enlarged && !document.querySelector(":modal");
            const frame = () => new Promise(requestAnimationFrame);
            const settled = () => (isClosing() ? frame().then(settled).then(frame) : undefined);
            return settled();
        """)
        return self.run(f"""
            const node = document.querySelector({json.dumps(selector)});
            node.scrollIntoView({{ block: "center", inline: "center" }});
            const {{ x, y, width, height }} = node.getBoundingClientRect();
            const middle = {{ x: x + width / 2, y: y + height / 2 }};
            return new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, middle)));
        """)

    def click(self, selector, times=1):
        """With the mouse, on whatever is uppermost there."""
        point = self._middle(selector)
        for number, kind in product(range(1, times + 1), ("mousePressed", "mouseReleased")):
            press = {"type": kind, "button": "left", "clickCount": number}
            self.send("Input.dispatchMouseEvent", **press, **point)

    def hover(self, selector):
        self.send("Input.dispatchMouseEvent", type="mouseMoved", **self._middle(selector))

    def tap(self, selector):
        point = self._middle(selector)
        self.run("window.tapped = new Promise((done) => (onclick = () => setTimeout(done)))")
        self.send("Input.dispatchTouchEvent", type="touchStart", touchPoints=[point])
        self.send("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.run("return tapped")

    def drag(self, selector, *points, by_touch=False):
        """Through these points, which are in the units of the SVG that `selector` finds."""
        on_screen = self.run(f"""
            const matrix = document.querySelector({json.dumps(selector)}).getScreenCTM();
            return {json.dumps(points)}
                .map((point) => new DOMPoint(...point).matrixTransform(matrix))
                .map(({{ x, y }}) => ({{ x, y }}));
        """)
        self._drag(*on_screen, by_touch=by_touch)

    def slide(self, selector, pixels, by_touch=False):
        """Drag a node this far to the right."""
        at = self._middle(selector)
        self._drag(*(at | {"x": at["x"] + n * pixels / 2} for n in range(3)), by_touch=by_touch)

    def _drag(self, first, *later, by_touch):
        if by_touch:
            steps = [("touchStart", [first]), *(("touchMove", [at]) for at in later)]
            for kind, touched in [*steps, ("touchEnd", [])]:
                self.send("Input.dispatchTouchEvent", type=kind, touchPoints=touched)
        else:
            steps = [("mousePressed", first), *(("mouseMoved", at) for at in later)]
            for kind, at in [*steps, ("mouseReleased", later[-1])]:
                self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)

    def choose(self, **values):
        """Set the controls of these names."""
        self.run(f"""for (const [name, value] of Object.entries({json.dumps(values)})) {{
            const [control] = document.getElementsByName(name);
            control.value = value;
            control.dispatchEvent(new Event("input", {{ bubbles: true }}));
        }}""")

    def download(self, selector, folder):
        """Click on `selector`, and wait until its file is in `folder`."""
        place = {"downloadPath": str(folder.resolve()), "eventsEnabled": True}
        self.send("Browser.setDownloadBehavior", behavior="allow", **place)
        with self.until("Browser.downloadProgress", state="completed"):
            self.click(selector)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))


@contextmanager
def chromium(folder):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on PATH")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [program, *FLAGS, *as_root, f"--user-data-dir={folder / 'profile'}"]
    # It listens on descriptor 3 and answers on 4, and quits when the first is closed.
    piped = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *command]
    with subprocess.Popen(piped, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Browser(process)


def evaluate(page, script, folder):
    """What `script` returns once `page` has loaded. Any alert, error or request fails the test."""
    with chromium(folder) as browser:
        return browser.open(page).run(script)
