# SPDX-License-Identifier: GPL-2.0-or-later
"""The page of the HTML export in headless Chromium, used as a person would: by mouse and keys."""

import shutil
import unittest
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By

FLAME_ROW = 20
TIMELINE_HEAD = 46
TIMELINE_LANE = 18


class Browser:
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or "chromium"
        for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                     "disable-background-networking", "disable-component-update",
                     "disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND"):
            options.add_argument(f"--{flag}")
        # It cannot be set up for root, in a chroot or without user namespaces. The page is ours.
        options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = Service(shutil.which("chromedriver") or "chromedriver")
        self.driver = webdriver.Chrome(service=service, options=options)
        self.driver.set_script_timeout(120)

    def open(self, path: str, scheme: str = "light", size: tuple[int, int] = (1280, 800)) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.driver.get(Path(path).resolve().as_uri())
        self.settle()

    def settle(self) -> None:
        """Scrolling and resizing are drawn with the next frame."""
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def find(self, selector: str) -> Any:
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector: str) -> list[str]:
        return list(self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)",
            selector))

    def text(self, selector: str) -> str:
        return self.texts(selector)[0]

    def rows(self) -> dict[str, tuple[str, str]]:
        """The tree's rows in sight: name -> (id, samples)."""
        names, ids, counts = (self.texts(f"#tree .{part}") for part in ("name", "id", "count"))
        return dict(zip(names, zip(ids, counts)))

    def click_row(self, name: str, part: str = "name") -> None:
        position = self.texts("#tree .name").index(name) + 1
        self.find(f"#tree .row:nth-child({position}) .{part}").click()

    def press(self, *keys: str) -> None:
        ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()

    def point(self, pane: str, across: float, down: int, chain: Any = None) -> Any:
        """Actions that move to a part of a canvas's width, and some pixels below its top."""
        frame = self.find(f"#{pane} canvas").rect
        chain = chain or ActionChains(self.driver, duration=0)
        chain.w3c_actions.pointer_action.move_to_location(
            int(frame["x"] + across * frame["width"]), int(frame["y"] + down))
        return chain

    def at_frame(self, across: float, depth: int) -> Any:
        return self.point("flame", across, depth * FLAME_ROW + FLAME_ROW // 2)

    def at_bar(self, across: float, lane: int) -> Any:
        return self.point("timeline", across, TIMELINE_HEAD + lane * TIMELINE_LANE + 8)

    def colour(self, pane: str, across: float, down: int) -> list[int]:
        return list(self.driver.execute_script("""
            const [canvas, part, y] = arguments;
            return [...canvas.getContext('2d').getImageData(part * canvas.width, y, 1, 1).data];
        """, self.find(f"#{pane} canvas"), across, down))

    def drawn(self, pane: str) -> dict[str, tuple[float, float]]:
        """The texts that are in sight on a canvas, each with its place."""
        return dict(self.driver.execute_script("""
            const [canvas] = arguments, pen = canvas.getContext('2d'), texts = [];
            pen.fillText = (text, x, y) => y > 0 && y < canvas.height && texts.push([text, [x, y]]);
            canvas.closest('.scroll').dispatchEvent(new Event('scroll'));
            delete pen.fillText;
            canvas.closest('.scroll').dispatchEvent(new Event('scroll'));
            return texts;
        """, self.find(f"#{pane} canvas")))

    def functions(self) -> list[tuple[str, str, str]]:
        """The table's rows: name, own and total."""
        return list(zip(*(self.texts(f"#functions td:nth-child({n})") for n in (3, 1, 2))))

    def errors(self) -> list[str]:
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE"]


class BrowserTest(unittest.TestCase):
    """Each test starts on first_page, and fails if a script reports an error."""

    first_page: str
    page: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.page = Browser()
        cls.addClassCleanup(cls.page.driver.quit)

    def setUp(self) -> None:
        self.page.open(self.first_page)

    def tearDown(self) -> None:
        self.assertEqual(self.page.errors(), [])
