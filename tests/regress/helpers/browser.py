"""Drives one headless Chromium through its DevTools pipe, with real keys and touches."""
import base64
import fcntl
import json
import os
import pathlib
import subprocess
import time

KEY_CODES = {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Home": 36, "End": 35,
             "Enter": 13, "Escape": 27, "Tab": 9}
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-extensions",
         "--hide-scrollbars", "--remote-debugging-pipe"]


class Browser:
    def __enter__(self):
        (commands, self.commands), (self.replies, replies) = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (commands, replies)]
        flags = FLAGS + ["--no-sandbox"] * (os.getuid() == 0)  # it will not start as root otherwise
        self.process = subprocess.Popen(
            ["bash", "-c", f'exec "$@" 3<&{ends[0]} 4>&{ends[1]} &>browser.log', "-", "chromium", *flags,
             f"--user-data-dir={os.getcwd()}/browser"], pass_fds=ends)
        for end in [commands, replies, *ends]:
            os.close(end)
        self.unread, self.sent, self.session, self.events = b"", 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Emulation.setTouchEmulationEnabled", enabled=True)
        return self

    def __exit__(self, *exception):
        os.close(self.commands)  # which ends it
        self.process.wait()

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.replies, 1 << 20)
            assert more, "chromium ended: " + open("browser.log").read()[-1000:]
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        self.events.append(message.get("method"))
        assert self.events[-1] not in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled",
                                       "Log.entryAdded"), f"the page complained: {message}"
        return message

    def send(self, method, **parameters):
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")

    def call(self, method, **parameters):
        self.send(method, **parameters)
        while (reply := self.receive()).get("id") != self.sent:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def run(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, f"{script[:200]}: {reply['result']}"
        return reply["result"].get("value")

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=pathlib.Path(path).resolve().as_uri())
        while "Page.loadEventFired" not in self.events:
            self.receive()

    def view(self, width, theme):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=844, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])

    def each(self, query, expression):
        """The expression's value for each `node` that matches."""
        return self.run(f"[...document.querySelectorAll({json.dumps(query)})].map((node) => {expression})")

    def texts(self, query):
        """Of the nodes that can be seen, with each run of white space as one space."""
        shown = self.each(query, "node.checkVisibility() ? node.innerText ?? node.textContent : null")
        return [" ".join(text.split()) for text in shown if text is not None]

    def focus(self, query):
        self.run(f"document.querySelector({json.dumps(query)}).focus()")

    def press(self, *keys):
        now = time.time()  # keys are stamped from this, so that a slow host makes no pause in the typing
        for place, key in enumerate(keys):
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text if kind == "keyDown" else "",
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0), timestamp=now + place / 100)

    def tap(self, query, across=0.5):
        left, top, width, height = self.run(f"""{{
            const node = document.querySelector({json.dumps(query)});
            node.scrollIntoView({{ block: "center" }});
            const box = node.getBoundingClientRect();
            new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(() =>
                drawn([box.left, box.top, box.width, box.height]))));
        }}""")
        self.run("void (window.tapped = new Promise((done) => addEventListener('click', () => setTimeout(done), "
                 "{ capture: true, once: true })))")
        point, now = {"x": left + across * width, "y": top + height / 2}, time.time()
        # Sent together, or a slow host could make a long press of it.
        self.send("Input.dispatchTouchEvent", type="touchStart", touchPoints=[point], timestamp=now)
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[], timestamp=now + 0.05)
        self.run("tapped")

    def screenshot(self, path, top=0, height=844):
        clip = {"x": 0, "y": top, "width": self.run("innerWidth"), "height": height, "scale": 1}
        picture = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        pathlib.Path(path).write_bytes(base64.b64decode(picture["data"]))
