# SPDX-License-Identifier: GPL-2.0-or-later
"""Uses the pages that export-page.bats makes in the current folder."""

import unittest

from browser import Browser
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

# Where things are across the small scene's flame graph, which is in the order of the names.
IN_WEB = 0.7
IN_PARSE = 0.6


class PageTest(unittest.TestCase):
    page: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.page = Browser()
        cls.addClassCleanup(cls.page.driver.quit)

    def setUp(self) -> None:
        self.page.open("small.html")

    def tearDown(self) -> None:
        self.assertEqual(self.page.errors(), [])

    def assert_shows(self, selector: str, pattern: str) -> None:
        self.assertRegex(self.page.text(selector), pattern)

    def test_totals_and_caveats(self) -> None:
        self.assert_shows("#summary", "^200 samples .* 1 s .* 5 namespaces")
        rows = self.page.rows()
        self.assertEqual([rows[name][1] for name in ("host", "web", "sidecar", "server", "job")],
                         ["181", "120", "40", "100", "20"])
        self.assertEqual([rows[name][1] for name in ("all", "[idle]", "[unknown]")],
                         ["200", "15", "4"])
        self.page.find("#gaps-button").click()
        self.assertIn("Lost samples: 9", self.page.find("#gaps").text)
        self.assertEqual(self.page.driver.execute_script(
            "return performance.getEntriesByType('resource').length"), 0)

    def test_selecting_narrows_the_flame_graph(self) -> None:
        self.page.click_row("server", "twisty")
        self.page.click_row("worker")
        self.assert_shows("#selection", r"^worker: 40 samples \(20.0%\)")
        self.assertEqual(self.page.texts("#details td"),
                         ["host", "100", "101", "1", "web", "1", "7", "–"])
        self.page.at_frame(0.1, 6).perform()
        self.assert_shows("#flame-status", r"^40 samples \(100.0%\).* 40 own .*sys_write")

    def test_zoom_by_clicking(self) -> None:
        self.page.at_frame(IN_PARSE, 6).click().perform()
        self.page.at_frame(0.02, 6).perform()
        self.assert_shows("#flame-status", r"^60 samples \(30.0%\).*parse .*/app/program")
        self.page.find("#unzoom").click()
        self.page.at_frame(0.02, 2).perform()
        self.assertNotIn("web", self.page.text("#flame-status"))
        self.assertFalse(self.page.find("#unzoom").is_displayed())

    def test_search_counts_a_sample_once_and_marks_it(self) -> None:
        before = self.page.colour("flame", IN_PARSE, 121), self.page.colour("flame", IN_WEB, 41)
        self.page.press("/", "PARSE")
        self.assertNotEqual(self.page.colour("flame", IN_PARSE, 121), before[0])
        self.assertEqual(self.page.colour("flame", IN_WEB, 41), before[1])
        for query, result in (("crunch", "^20 samples"), ("/^(early|late)$/", "^7 samples"),
                              ("[unknown in", "^10 samples"), ("/(/", "^Not a regular"),
                              ("absent", "^0 samples")):
            self.page.press(Keys.ESCAPE, "/", query)
            self.assert_shows("#matches", result)
        self.page.press(Keys.ESCAPE, "/", "early", Keys.ENTER)
        self.assert_shows("#flame-status", "^3 samples.*early")

    def test_search_counts_only_functions(self) -> None:
        for query, result in (("server", "^0 samples"), ("web", "^0 samples"),
                              ("serve", r"^60 samples \(30.0%\)")):
            self.page.press(Keys.ESCAPE, "/", query)
            self.assert_shows("#matches", result)

    def test_search_counts_within_the_zoom(self) -> None:
        self.page.press("/", "main")
        self.assert_shows("#matches", r"^131 samples \(65.5%\)")
        self.page.at_frame(IN_WEB, 2).click().perform()
        self.assert_shows("#matches", r"^80 samples \(66.7% of the zoom\)")
        for samples in (60, 20, 60):
            self.page.find("#search").send_keys(Keys.ENTER)
            self.assert_shows("#matches", rf"^{samples} samples \(100.0% of the zoom\)")
        self.page.at_frame(0.5, 6).click().perform()
        self.assert_shows("#flame-status", "parse")
        self.assert_shows("#matches", "^60 samples")
        self.page.find("#unzoom").click()
        self.assert_shows("#matches", "^131 samples")

    def test_after_back_the_controls_say_what_is_shown(self) -> None:
        Select(self.page.find("#viewpoint")).select_by_visible_text("web")
        self.page.find("#merge").click()
        self.page.find("#search").send_keys("parse")
        self.page.find("#filter").send_keys("server")
        self.page.open("empty.html")
        self.page.driver.back()
        self.page.settle()
        viewpoint = Select(self.page.find("#viewpoint")).first_selected_option.text
        self.assertEqual(self.page.rows()["server"][0], {"host": "100", "web": "1"}[viewpoint])
        self.assertEqual(bool(self.page.find("#search").get_property("value")),
                         bool(self.page.text("#matches")))
        self.assertEqual(bool(self.page.find("#filter").get_property("value")),
                         "agent" not in self.page.rows())
        self.page.at_frame(0.5, 1).perform()
        self.assertNotEqual(self.page.find("#merge").is_selected(),
                            self.page.text("#flame-status").endswith("host"))

    def test_ids_as_each_namespace_sees_them(self) -> None:
        for viewpoint, ids in (("host", ["100", "200", "300"]), ("web", ["1", "2", "–"]),
                               ("pid:[4026532002]", ["–", "1", "–"]), ("first", ["–", "–", "–"]),
                               ("each task’s own namespace", ["1", "1", "300"])):
            Select(self.page.find("#viewpoint")).select_by_visible_text(viewpoint)
            rows = self.page.rows()
            self.assertEqual([rows[name][0] for name in ("server", "job", "agent")], ids)

    def test_container_of_a_millisecond_can_be_clicked(self) -> None:
        self.page.at_bar(0.7515, 1).click().perform()
        self.assert_shows("#selection", "^second: 4 samples")
        self.assert_shows("#details", "Lifetime1 ms")
        self.page.find("#fit").click()
        self.assert_shows("#range", r"^0.749950 s to 0.751050 s")

    def test_dragging_narrows_the_time(self) -> None:
        held = self.page.point("timeline", 0.2, 30).click_and_hold()
        self.page.point("timeline", 0.3, 30, held).release().perform()
        self.assert_shows("#selection", "^all: 3 samples")
        self.page.at_frame(0.5, 5).perform()
        self.assert_shows("#flame-status", "early")
        self.page.find("#whole").click()
        self.assert_shows("#selection", "^all: 200 samples")

    def test_keyboard_alone(self) -> None:
        self.page.press("1", Keys.DOWN, Keys.DOWN, "v")
        self.assert_shows("#selection", "^web: 120")
        self.assertEqual(self.page.rows()["job"][0], "2")
        self.page.press(Keys.LEFT)
        self.assertNotIn("job", self.page.rows())
        self.page.press("2", Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
        self.assert_shows("#flame-status", "^40 samples.*worker")
        self.page.press(Keys.ESCAPE, Keys.ESCAPE, "3", "+", Keys.RIGHT)
        self.assert_shows("#range", "^0.375 s to 0.875 s")
        self.assert_shows("#selection", "^all: 97 samples")
        self.page.press(Keys.ESCAPE, "f", "200", Keys.ENTER)
        self.assertEqual(list(self.page.rows()), ["all", "host", "web", "pid:[4026532002]", "job"])
        self.assert_shows("#selection", "^job: 20")
        self.page.press("?")
        self.assertTrue(self.page.find("#help").is_displayed())
        self.page.press(Keys.ESCAPE)
        self.assertFalse(self.page.find("#help").is_displayed())

    def test_names_stay_text(self) -> None:
        self.page.open("small.html", size=(1280, 1100))
        for name in ("a b 1", "x;y", "<b>&", r"new\x0aline", r"\x1b[31mred", r"bad\xff\xc3",
                     "</script><i>"):
            self.page.click_row(name)
            self.assertEqual(self.page.text("#details h2"), name)
        self.page.at_frame(0.5, 4).perform()
        self.assertIn(r'<!--<script>"&amp;\xff\x0a', self.page.text("#flame-status"))
        self.assertEqual(self.page.texts("b, i"), [])

    def test_light_and_dark(self) -> None:
        def brightness() -> int:
            return sum(self.page.colour("flame", IN_PARSE, 121)[:3])

        light = brightness()
        self.page.open("small.html", "dark")
        self.assertLess(brightness(), light / 2)
        self.page.find("#theme").click()
        self.assertEqual(brightness(), light)

    def test_large_capture_merges_filters_and_searches(self) -> None:
        self.page.open("large.html")
        self.assert_shows("#summary", "^100,000 samples .* 10,001 processes .* 501 namespaces")
        self.page.find("#merge").click()
        self.page.at_frame(0.5, 1).perform()
        self.assert_shows("#flame-status", "^95,000 samples.*worker")
        self.page.press("f", "wo")
        self.assertLess(len(self.page.texts("#tree .row")), 50)
        self.page.press(Keys.ENTER, Keys.END)
        self.assertEqual(self.page.texts("#details td")[:2], ["host", "10999"])
        self.page.press("/", "99999", Keys.ENTER)
        self.assert_shows("#flame-status", r"^1 sample \(10.0%\).*leaf_99999")

    def test_samples_are_weighed_by_their_periods(self) -> None:
        self.page.open("periods.html")
        self.page.click_row("slow")
        self.assert_shows("#selection", r"^slow: .*\(80.0%\)")

    def test_capture_without_samples(self) -> None:
        self.page.open("empty.html")
        self.page.press("2", Keys.DOWN, Keys.ENTER, "m", "/", "x", Keys.ENTER)
        self.page.click_row("init")
        self.assert_shows("#selection", "^init: 0 samples")


if __name__ == "__main__":
    unittest.main()
