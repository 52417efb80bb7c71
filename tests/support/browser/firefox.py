"""Drives a stock Firefox over WebDriver BiDi, which Playwright can do only with its own builds.

`FirefoxPage` has the few methods of Playwright's `Page` that the tests for both browsers use.
"""

import json
from functools import partial
from types import SimpleNamespace

from websockets.sync.client import connect

from tests.support.services.server import HOST, Server, is_listening

# WebDriver's code points for the keys that are no characters.
KEYS = {
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Alt": "\ue00a",
    "Escape": "\ue00c",
    "Space": " ",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
}
PREFERENCES = {
    # It looks up no name, so it reaches nothing but loopback.
    "network.dns.disabled": True,
    # A headless Firefox would say that it has no mouse.
    "ui.primaryPointerCapabilities": 6,
    "dom.ipc.processPrelaunch.enabled": False,
    "general.smoothScroll": False,
}


class Firefox(Server):
    def __init__(self, program):
        self._program = program

    def prepare(self):
        lines = (f'user_pref("{name}", {json.dumps(to)});' for name, to in PREFERENCES.items())
        (self.folder / "user.js").write_text("\n".join(lines))

    def command(self):
        profile = ["--no-remote", "--profile", self.folder]
        return [self._program, "--headless", *profile, f"--remote-debugging-port={self.port}"]

    def is_ready(self):
        return is_listening(self.port) and (self.folder / "WebDriverBiDiServer.json").exists()

    def connect(self):
        return connect(f"ws://{HOST}:{self.port}/session", proxy=None)


class FirefoxPage:
    """Firefox's one tab. `errors` gathers what its pages log as an error or leave uncaught."""

    def __init__(self, connection):
        self._connection = connection
        self._place = {"x": 0, "y": 0}
        self.errors = []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.create", type="tab")["context"]
        self.context = SimpleNamespace(add_cookies=self._add_cookies)
        self.keyboard = SimpleNamespace(press=self._press, type=self._type)
        self.mouse = SimpleNamespace(move=self._move, click=self._click, wheel=self._wheel)

    @property
    def frames(self):
        return [
            SimpleNamespace(evaluate=partial(self.evaluate, frame=at)) for at in self._frame_ids()
        ]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def set_viewport_size(self, size):
        self._call("browsingContext.setViewport", context=self._tab, viewport=size)

    def evaluate(self, expression, frame=None):
        answer = self._call(
            "script.evaluate",
            expression=f"(async () => JSON.stringify(await ({expression}) ?? null))()",
            target={"context": frame or self._tab},
            awaitPromise=True,
        )
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def _frame_ids(self):
        [tab] = self._call("browsingContext.getTree", root=self._tab)["contexts"]
        return [each["context"] for each in (tab, *tab["children"])]

    def _add_cookies(self, cookies):
        for each in cookies:
            value = {"type": "string", "value": each["value"]}
            cookie = {"name": each["name"], "value": value, "domain": HOST, "httpOnly": True}
            self._call("storage.setCookie", cookie=cookie)

    def _press(self, chord):
        keys = [KEYS.get(name, name) for name in chord.split("+")]
        down = [{"type": "keyDown", "value": key} for key in keys]
        up = [{"type": "keyUp", "value": key} for key in reversed(keys)]
        # Firefox sends a key to the frame that is named, where a keyboard's would follow the focus.
        focused = (at for at in self._frame_ids()[1:] if self.evaluate("document.hasFocus()", at))
        self._act("key", *down, *up, frame=next(focused, None))

    def _type(self, text):
        for character in text:
            self._press(character)

    def _move(self, x, y):
        self._place = {"x": round(x), "y": round(y)}
        self._act("pointer", {"type": "pointerMove", **self._place})

    def _click(self, x, y):
        self._move(x, y)
        self._act("pointer", *({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up")))

    def _wheel(self, across, down):
        self._act("wheel", {"type": "scroll", **self._place, "deltaX": across, "deltaY": down})

    def _act(self, device, *actions, frame=None):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=frame or self._tab, actions=[source])

    def _call(self, method, **parameters):
        self._connection.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (message := json.loads(self._connection.recv(timeout=60)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]
