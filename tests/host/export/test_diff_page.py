# SPDX-License-Identifier: GPL-2.0-or-later
"""Uses the pages that diff-page.bats makes in the current folder."""

from browser import FLAME_ROW, BrowserTest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

# Across and down the flame graph, with the widths of both sides.
QUERY = (0.2, 4)
VACUUM = (0.42, 4)
PARSE = (0.6, 5)
RENDER = (0.9, 5)


class DiffPageTest(BrowserTest):
    first_page = "change.html"

    def status(self, across: float, depth: int) -> str:
        self.page.at_frame(across, depth).perform()
        return self.page.text("#flame-status")

    def tint(self, across: float, depth: int) -> str:
        red, _, blue, _ = self.page.colour("flame", across, depth * FLAME_ROW + 1)
        return "red" if red > blue + 40 else "blue" if blue > red + 40 else "grey"

    def test_colours_in_both_themes(self) -> None:
        for _ in range(2):
            self.assertEqual([self.tint(*frame) for frame in (PARSE, VACUUM, RENDER, QUERY)],
                             ["red", "blue", "grey", "grey"])
            self.page.press("t")
        self.assertEqual(self.page.driver.execute_script(
            "return performance.getEntriesByType('resource').length"), 0)

    def test_amounts(self) -> None:
        self.assertRegex(self.page.text("#sides"), r"^Before(1\.9|2\.0).. cores .* 10 s .*old")
        self.assertRegex(self.status(*PARSE),
                         r"^0.[34].. → 0.[89].. cores .*\+0.[45].., beyond.*parse")
        self.assertRegex(self.status(*VACUUM), r"^0.2.. → 0.000 cores .*−0.2.., beyond .*vacuum")
        self.assertRegex(self.status(*RENDER), "within the noise .*render")

    def test_widths_of_one_side(self) -> None:
        Select(self.page.find("#widths")).select_by_value("after")
        self.assertIn("serve", self.status(*VACUUM))
        Select(self.page.find("#widths")).select_by_value("before")
        self.assertIn("vacuum", self.status(0.5, 4))

    def test_search_and_zoom(self) -> None:
        self.page.press("/", "vacu")
        self.assertRegex(self.page.text("#matches"), r"^0.2.. → 0.000 cores$")
        self.page.press(Keys.ENTER, Keys.ESCAPE)
        self.assertEqual(self.tint(0.9, 4), "blue")
        self.page.press(Keys.ESCAPE)
        self.assertFalse(self.page.find("#unzoom").is_displayed())
        self.page.at_frame(*PARSE).click().perform()
        self.assertIn("parse", self.status(0.02, 5))

    def test_names_stay_text_and_shares_are_not_cores(self) -> None:
        self.page.open("hostile.html")
        self.assertEqual(self.page.driver.title, "<b>.txt → <b>.txt – nsdump diff")
        self.assertRegex(self.status(0.5, 2), r"^100.00% → 100.00%  .*</script><script>")
        self.assertIn("CPU time is not known", self.page.text("#legend"))
        self.assertNotIn("cores", self.page.text("#sides"))
