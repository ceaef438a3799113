# SPDX-License-Identifier: GPL-2.0-or-later
"""Opens an export in a real viewer, and prints the stacks that it shows as readers.py does.

Usage: viewers.py sysprof|speedscope FOLDER FILE

FOLDER is where tests/lib/fetch-readers has put that viewer. speedscope has no places.
"""

import json
import re
import sys
from pathlib import Path

from selenium.webdriver.support.wait import WebDriverWait

from browser import Browser
from readers import Samples, print_stacks, run

# speedscope shows its profile on a canvas, so this takes what its Export button would save.
SAVE = """
    const done = arguments[0];
    HTMLAnchorElement.prototype.click = () => {};
    URL.createObjectURL = blob => blob.text().then(done);
    [...document.querySelectorAll('div')]
        .findLast(each => /Export$/.test(each.textContent)).click();
"""


def show_sysprof(root: str, path: str) -> Samples:
    """Its call graph. A node's name is followed by its own samples, and then by its children."""
    libraries = f"{root}/usr/lib/x86_64-linux-gnu"
    text = run(f"{libraries}/ld-linux-x86-64.so.2", "--library-path", libraries,
               f"{root}/usr/bin/sysprof-cat", "--no-marks", "--no-counters", path)
    names: list[str] = []
    for indent, name, count in re.findall(r'(?m)^( +)symbol: "(.*)",\n +self: (\d+)', text):
        names[len(indent) // 2 - 3:] = [name]
        if int(count):
            [place] = re.findall(r" \((host.*|\[\w+\]), pid [-\d/]+\)", names[1])
            yield place, [each for each in names[2:] if not each.startswith("- - ")], int(count)


def show_speedscope(folder: str, path: str) -> Samples:
    page = Browser()
    try:
        page.open(f"{folder}/index.html")
        page.find("input[type=file]").send_keys(str(Path(path).resolve()))
        WebDriverWait(page.driver, 120).until(lambda driver: driver.title != "speedscope")
        saved = json.loads(page.driver.execute_async_script(SAVE))
    finally:
        page.driver.quit()
    [profile] = saved["profiles"]
    names: list[str] = []
    time = profile["startValue"]
    for event in profile["events"]:
        if event["at"] > time:
            yield "", names, event["at"] - time
        time = event["at"]
        name = saved["shared"]["frames"][event["frame"]]["name"]
        names = [*names, name] if event["type"] == "O" else names[:-1]


if __name__ == "__main__":
    print_stacks(globals()[f"show_{sys.argv[1]}"](*sys.argv[2:]))
