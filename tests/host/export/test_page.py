# SPDX-License-Identifier: GPL-2.0-or-later
"""Uses the pages that export-page.bats makes in the current folder."""

from browser import BrowserTest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

# Where things are across the small scene's flame graph, which is in the order of the names.
IN_WEB = 0.7
IN_PARSE = 0.6


class PageTest(BrowserTest):
    first_page = "small.html"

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

    def test_cgroups_are_drawn_and_their_trouble_is_told_first(self) -> None:
        self.assertFalse(self.page.find("#slowed").is_displayed())
        self.page.open("cgroups.html")
        self.assertEqual([line.split()[0] for line in self.page.texts("#slowed p")],
                         ["<b>\\x1b", "web", "db"])
        self.page.click_row("web")
        self.assertEqual([text for text in self.page.drawn("timeline") if ": " in text],
                         ["web: cores, of its limit of 0.5", "web: throttled", "web: CPU pressure",
                          "web: memory events"])
        self.page.at_bar(0.4, 2).perform()
        self.assert_shows("#timeline-status",
                          "^web over 20 s .* 0.5 cores .* in 190 of 200 periods, for 8 s .* 1 OOM")
        throttled, calm = (self.page.colour("timeline", across, 90) for across in (0.4, 0.9))
        self.assertGreater(throttled[0] - throttled[2], 40)
        self.assertLess(calm[0] - calm[2], 5)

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

    def test_colours_tell_languages_apart(self) -> None:
        self.page.open("languages.html")
        drawn = self.page.drawn("flame")
        for name, across, strongest in (("native_3", 0.4, 0),
                                        ("shop.Basket.tax (inferred)", 0.95, 1),
                                        ("Basket.price", 0.4, 2)):
            colour = self.page.colour("flame", across, int(drawn[name][1]))[:3]
            self.assertEqual(colour.index(max(colour)), strongest, name)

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

    def test_back_and_reload_show_what_was_shown(self) -> None:
        def shown() -> list[object]:
            self.page.settle()
            return [self.page.rows(), self.page.drawn("flame"), self.page.drawn("timeline"),
                    self.page.texts("#selection, #range, #matches, #modes [aria-pressed=true]"),
                    [self.page.find(control).get_property("value")
                     for control in ("#search", "#filter", "#viewpoint")],
                    self.page.find("#merge").is_selected()]

        fresh = shown()
        self.page.click_row("web")
        self.page.press("v", "m", "g", "3", "+", Keys.LEFT, "f", "serv")
        self.page.at_frame(0.1, 1).click().perform()
        self.page.press("/", "main")
        WebDriverWait(self.page.driver, 60).until(lambda it: "search=main" in it.current_url)
        before = shown()
        self.assertTrue(all(now != then for now, then in zip(before, fresh)))
        self.page.driver.refresh()
        self.assertEqual(shown(), before)
        self.page.open("empty.html")
        self.page.driver.back()
        self.assertEqual(shown(), before)
        self.page.driver.execute_script(
            "location.hash = 'item=1e9&ids=77&zoom=-3&from=x&to=5&show=y&sort=z'")
        WebDriverWait(self.page.driver, 60).until(lambda _: shown() == fresh)

    def test_table_of_functions(self) -> None:
        self.page.find("#modes [value=functions]").click()
        self.assertEqual(self.page.functions()[:2], [("parse", "60 ms30.0%", "60 ms30.0%"),
                                                     ("sys_write", "40 ms20.0%", "40 ms20.0%")])
        self.assertIn(("crunch", "20 ms10.0%", "20 ms10.0%"), self.page.functions())
        self.page.find("[data-key=total]").click()
        self.assertEqual(self.page.functions()[0], ("main", "–", "131 ms65.5%"))
        self.page.click_row("web")
        self.assertEqual(self.page.functions()[0], ("main", "–", "80 ms66.7%"))
        names = ["crunch", "main", "parse", "reply", "serve", "start_thread", "sys_write"]
        for order in (names, names[::-1]):
            self.page.find("[data-key=name]").click()
            self.assertEqual([row[0] for row in self.page.functions()], order)
        self.page.press("/", "se")
        self.assertEqual([row[0] for row in self.page.functions()], ["serve", "parse"])
        self.page.press(Keys.ESCAPE, Keys.DOWN, Keys.DOWN, Keys.ENTER)
        self.assertTrue(self.page.find("#flame").is_displayed())
        self.assertIn("start_thread", self.page.find("#search").get_property("value"))
        self.assert_shows("#matches", "^40 samples")

    def test_inverted_flame_graph(self) -> None:
        self.page.click_row("web")
        self.page.find("#modes [value=inverted]").click()
        for across, samples, path in (
                (0.1, 20, "crunch crunch main job pid:"), (0.4, 60, "parse serve main server web"),
                (0.9, 40, "sys_write reply start_thread worker web")):
            for depth, name in enumerate(path.split(), 1):
                self.page.at_frame(across, depth).perform()
                self.assert_shows("#flame-status", rf"^{samples} samples \S+  ·  {name}")
        self.page.press("m", "/", "main")
        self.assert_shows("#matches", "^80 samples")
        self.assertNotIn("web", self.page.drawn("flame"))

    def test_filtering_leaves_the_tree_and_the_selection_as_they_were(self) -> None:
        self.page.open("large.html")
        self.page.press("1", Keys.END)
        before = self.page.rows(), self.page.text("#selection")
        self.page.press("f", "worker")
        self.assertIn("worker", self.page.rows())
        self.page.press(Keys.ESCAPE)
        self.assertEqual((self.page.rows(), self.page.text("#selection")), before)
        self.page.open("small.html")
        self.page.click_row("agent")
        self.page.press("f", "job")
        self.assertEqual(self.page.text("#tree [aria-selected=true] .name"), "agent")

    def test_filter_takes_ids_as_they_are_printed(self) -> None:
        for page, text, found in (
                ("small", "pid:[4026532001]", "web: 120"), ("small", "id:2", "web: 120"),
                ("small", "200/2/1", "job: 20"), ("small", "200/2", "job: 20"),
                ("small", "101/7", "worker: 40"), ("small", "200/1", "all: 200"),
                ("crashes", "id:3", "crasher: 2"), ("crashes", "pid:[4026532003]", "crasher: 2")):
            self.page.open(f"{page}.html")
            self.page.press("f", text, Keys.ENTER)
            self.assert_shows("#selection", f"^{found} ")
            self.assert_shows("#filtered", "^Nothing" if text == "200/1" else "^1 match:")
        self.assertEqual(self.page.texts("#details td")[1], "502")

    def test_what_is_found_or_selected_comes_into_sight(self) -> None:
        self.page.open("crashes.html")
        self.assertNotIn("bottom", self.page.drawn("flame"))
        self.page.press("/", "bottom")
        self.assertIn("bottom", self.page.drawn("flame"))
        self.page.open("small.html", size=(1280, 560))
        self.page.press("f", "26", Keys.ENTER)
        self.assertIn("</script><i> 26", self.page.drawn("timeline"))

    def test_brief_containers_have_a_label_for_each_run(self) -> None:
        self.assertLessEqual({"first", "second"}, set(self.page.drawn("timeline")))
        self.page.at_bar(0.77, 1).click().perform()
        self.assert_shows("#selection", "^second")
        self.page.open("crashes.html")
        self.assertEqual(self.page.rows()["looper"], ("3 runs", "6"))
        for across, text in ((0.2005, "^looper.*3 runs, 3 ms in all"), (0.35, "^Drag"),
                             (0.6005, "^looper")):
            self.page.at_bar(across, 1).perform()
            self.assert_shows("#timeline-status", text)

    def test_how_processes_ended(self) -> None:
        self.page.open("crashes.html")
        self.assertEqual(self.page.texts("#tree .failed"),
                         ["SIGSEGV"] * 4 + ["exit 3", "OOM killer"])
        for name, ending in (("fine", "exit 0"), ("greedy", "killed by the OOM killer")):
            self.page.click_row(name)
            self.assert_shows("#details", f"Ended{ending}Used900 us of CPU, 64.0 MiB")
        self.page.click_row("init")
        self.assertNotIn("Ended", self.page.text("#details"))
        self.page.at_bar(0.2005, 1).perform()
        self.assert_shows("#timeline-status", "killed by SIGSEGV")

    def test_input_without_times_has_no_timeline(self) -> None:
        self.page.open("timeless.html")
        self.assertFalse(self.page.find("#timeline").is_displayed())
        self.assert_shows("#range", "no times")
        self.assert_shows("#summary", "^2 samples  ·  2 processes")
        self.page.click_row("slow")
        self.assertNotIn("Lifetime", self.page.text("#details"))
        self.page.press("g", "g")
        self.assertEqual(self.page.functions(), [("f", "1100.0%", "1100.0%")])

    def test_time_without_a_recording_is_shaded_and_named(self) -> None:
        self.page.open("journal.html")
        self.assertIn("nothing recorded", self.page.drawn("timeline"))
        self.page.point("timeline", 0.5, 30).perform()
        self.assert_shows("#timeline-status", "^Nothing was recorded from .* 00:03:40.* 00:05:00")
        self.page.point("timeline", 0.2, 30).perform()
        self.assert_shows("#timeline-status", "^Drag")
        self.page.find("#gaps-button").click()
        self.assertIn("the machine was suspended", self.page.find("#gaps").text)

    def test_part_of_a_capture_says_so(self) -> None:
        self.assertFalse(self.page.find("#part").is_displayed())
        self.page.open("part.html")
        self.assertEqual(self.page.find("#part").text, "Only a part: --ns web")
        self.page.open("window.html")
        self.assert_shows("#part", r"--name crasher --since \+0.3.* --until \+0.5")
        self.assert_shows("#summary", "^2 samples  ·  200 ms  ·  1 process ")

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
        self.assert_shows("#flame-status", "^95,000 samples.*worker.*box0, box1.* and 496 more")
        self.assertIn("worker in 500 containers: 95,000 samples", self.page.drawn("flame"))
        self.page.press("f", "box49")
        self.assert_shows("#filtered", r"^11 matches: 2,200 samples \(2.2%\)")
        self.page.press(Keys.ESCAPE, "f", "wo")
        self.assertLess(len(self.page.texts("#tree .row")), 50)
        self.page.press(Keys.ENTER, Keys.END)
        self.assertEqual(self.page.texts("#details td")[:2], ["host", "10999"])
        self.page.press("/", "99999", Keys.ENTER)
        self.assert_shows("#flame-status", r"^1 sample \(10.0%\).*leaf_99999")

    def test_samples_are_weighed_by_their_periods(self) -> None:
        self.page.open("periods.html")
        self.page.click_row("slow")
        self.assert_shows("#selection", r"^slow: .*\(80.0%\)")

    def test_waits_are_times_and_are_cut_to_the_range(self) -> None:
        self.page.open("waits.html")
        self.page.click_row("shop")
        self.assert_shows("#selection", r"^shop: 40 s \(100.0%\)")
        # Half a second of the worker's wait, and of one that is told three seconds later.
        self.page.driver.execute_script("location.hash = 'from=1500001&to=2000001'")
        WebDriverWait(self.page.driver, 30).until(
            lambda _: "40 s" not in self.page.text("#selection"))
        self.assert_shows("#selection", r": (1 s|1000 ms) \(100.0%\)")

    def test_capture_without_samples(self) -> None:
        self.page.open("empty.html")
        self.page.press("2", Keys.DOWN, Keys.ENTER, "m", "/", "x", Keys.ENTER)
        self.page.click_row("init")
        self.assert_shows("#selection", "^init: 0 samples")
