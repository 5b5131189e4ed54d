"""Opens a page in headless Chromium, and talks to it over the DevTools pipe."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

# Chromium reads commands from descriptor 3 and answers on 4.
LAUNCH = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
FLAGS = [
    "--headless",
    "--no-sandbox",  # It cannot nest in Bazel's, nor run as root.
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]


class Browser:
    """One tab. `problems` collects console messages, exceptions and requests for other files."""

    def __init__(self) -> None:
        chromium = shutil.which("chromium")
        if not chromium:
            raise FileNotFoundError("chromium is missing: install the package chromium")
        self.problems: list[str] = []
        self._url = ""
        self._loaded = False
        self._last_id = 0
        self._unread = b""
        self._session: dict[str, str] = {}
        self._home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._process = subprocess.Popen(
            ["sh", "-c", LAUNCH, "-", chromium, *FLAGS, f"--user-data-dir={self._home.name}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"HOME": self._home.name},
        )
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Log", "Network", "Page", "Runtime"):
            self.call(f"{domain}.enable")
        self.resize(1280, 1000)

    def close(self) -> None:
        self._process.communicate()
        self._home.cleanup()

    def call(self, method: str, **params: Any) -> Any:
        assert self._process.stdin
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != self._last_id:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._unread:
            if not (more := os.read(self._process.stdout.fileno(), 1 << 20)):
                raise EOFError("Chromium ended")
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        match message.get("method"):
            case "Page.loadEventFired":
                self._loaded = True
            case "Log.entryAdded" | "Runtime.consoleAPICalled" | "Runtime.exceptionThrown":
                self.problems.append(text.decode())
            case "Network.requestWillBeSent":
                url = message["params"]["request"]["url"]
                if url != self._url and not url.startswith("data:"):
                    self.problems.append(f"the page asked for {url}")
        return message

    def resize(self, width: int, height: int, scale: float = 1) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def open(self, page: Path) -> None:
        self._url, self._loaded = page.absolute().as_uri(), False
        self.call("Page.navigate", url=self._url)
        while not self._loaded:
            self._receive()
        self.settle()

    def evaluate(self, script: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{script}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def settle(self) -> None:
        """Waits until the page has been drawn."""
        self.evaluate("new Promise(f => requestAnimationFrame(() => requestAnimationFrame(f)))")

    def mouse(self, action: str, x: float, y: float) -> None:
        """`action` is Moved, Pressed or Released."""
        button = {} if action == "Moved" else {"button": "left", "clickCount": 1}
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", x=x, y=y, **button)
        self.settle()
