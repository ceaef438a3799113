# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints the CPU time that the page of `scene large` takes in Chromium's main thread.

Usage: time_page.py PAGE
"""

import sys
from typing import Callable

from browser import Browser


def main(path: str, page: Browser) -> None:
    def spent() -> float:
        metrics = page.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

    def drag() -> None:
        held = page.point("timeline", 0.1, 30).click_and_hold()
        page.point("timeline", 0.7, 30, held).release().perform()

    page.driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    page.open(path)
    print(f"open: {spent() * 1000:.0f} ms")
    steps: dict[str, Callable[[], None]] = {
        "select a container": lambda: page.click_row("box7"),
        "select the host": lambda: page.click_row("host"),
        "zoom": lambda: page.at_frame(0.5, 1).click().perform(),
        "search": lambda: page.press("/", "7"),
        "narrow the time": drag,
        "merge namespaces": lambda: page.find("#merge").click(),
        "invert": lambda: page.find("#modes [value=inverted]").click(),
        "list the functions": lambda: page.find("#modes [value=functions]").click(),
    }
    for name, step in steps.items():
        before = spent()
        step()
        page.settle()
        print(f"{name}: {(spent() - before) * 1000:.0f} ms")


if __name__ == "__main__":
    browser = Browser()
    try:
        main(sys.argv[1], browser)
    finally:
        browser.driver.quit()
