"""Uses the viewer in a real browser.

usage: viewer_test.py FOLDER, which scripts/survey_tutorial.sh --search has made. The tools must be on
PATH.
"""

import csv
import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

TUTORIAL = Path(sys.argv.pop(1)).resolve()
HOSTILE = "</script><img src=x onerror=document.title='run'>"


class ViewerTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tool("psrsurvey", "add", "s.db", *TUTORIAL.glob("results/day*"))
        options = webdriver.ChromeOptions()
        for flag in (
            "headless",
            "no-sandbox",
            "disable-dev-shm-usage",
            "disable-background-networking",
            "host-resolver-rules=MAP * ~NOTFOUND",
            "window-size=1366,768",
        ):
            options.add_argument(f"--{flag}")
        options.add_experimental_option(
            "prefs", {"download.default_directory": str(self.folder)}
        )
        self.browser = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )
        self.addCleanup(self.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def tool(self, *words):
        return subprocess.run(
            words, cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def view(self, known=TUTORIAL / "known.txt"):
        self.tool(
            "psrsurvey", "view", "s.db", "-o", "view", "--quiet", "--known", known
        )
        self.browser.get((self.folder / "view/index.html").as_uri())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def rows(self):
        return [
            row.text.split()
            for row in self.browser.find_elements(By.CSS_SELECTOR, "#rows > div")
        ]

    def press(self, keys):
        ActionChains(self.browser).send_keys(keys).perform()

    def wait_for(self, condition):
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def check_picture(self):
        picture = self.find("#picture")
        self.wait_for(lambda: picture.get_property("naturalWidth") > 0)
        self.assertGreater(
            picture.size["height"],
            0.7 * self.browser.execute_script("return innerHeight"),
        )

    def test_the_discovery_is_first_and_its_evidence_one_key_away(self):
        self.view()
        self.assertEqual(
            [row[-1] for row in self.rows()], ["new", "known", "interference"]
        )
        self.assertRegex(
            self.find("#headline").text, r"4\.56\d+ ms.*\n.*seen at 3 epochs"
        )
        self.check_picture()
        self.press("w")
        self.assertIn("fits far better than DM 0", self.find("#panel").text)
        self.assertTrue(
            Path(self.find("#panel a[href$='.par']").get_property("pathname")).is_file()
        )
        self.press("jb")
        self.assertIn("J1730-2955", self.find("#headline").text)
        self.assertEqual(
            len(self.browser.find_elements(By.CSS_SELECTOR, "#panel button")), 9
        )
        first = self.find("#picture").get_property("src")
        self.press(Keys.ARROW_RIGHT)
        self.assertNotEqual(self.find("#picture").get_property("src"), first)
        self.press("h")
        self.assertIn("2.000", self.find("#panel").text)
        self.press("?")
        self.assertIn("J1733-3025", self.find("#about").text)

    def test_labels_survive_a_reload_and_reach_the_survey(self):
        self.view()
        self.press("136")
        self.press("0k")
        self.browser.refresh()
        self.assertEqual(
            [row[-1] for row in self.rows()], ["T1_CAND", "KNOWN_PSR", "interference"]
        )
        self.assertIn("J1730-2955", self.find("#headline").text)
        self.press("s")
        self.wait_for((self.folder / "s_labels.csv").exists)
        self.tool("psrsurvey", "label", "s.db", "s_labels.csv")
        listed = csv.DictReader(
            self.tool("psrsurvey", "list", "s.db", "--csv").splitlines()
        )
        self.assertEqual([row["label"] for row in listed], ["T1_CAND", "KNOWN_PSR", ""])

        self.browser.execute_script("localStorage.clear()")
        self.view()
        self.assertEqual(self.rows()[0][-1], "T1_CAND")

    def test_filters_sorting_and_plots_share_the_list(self):
        self.view()
        self.find("[name=dmLow]").send_keys("80")
        self.assertEqual([row[-1] for row in self.rows()], ["new", "interference"])
        self.assertIn("0 labelled", self.find("#count").text)
        Select(self.find("[name=class]")).select_by_value("known")
        self.assertEqual(self.find("#headline").text, "No sources")
        self.press("j1")
        self.find("[type=reset]").click()
        self.wait_for(lambda: len(self.rows()) == 3)
        self.find("#heading button:nth-child(4)").click()
        self.assertEqual(self.rows()[0][-1], "known")
        # The slowest pulsar lies in the right half of the plot of DM against period.
        plot = self.find("canvas")
        right, down = plot.size["width"] // 2 - 2, plot.size["height"] // 2 - 2
        drag = (
            ActionChains(self.browser)
            .move_to_element_with_offset(plot, right // 2, -down)
            .click_and_hold()
        )
        drag.move_to_element_with_offset(plot, right, down).release().perform()
        self.assertEqual([row[-1] for row in self.rows()], ["known"])

    def test_a_report_is_one_file_in_which_text_stays_text(self):
        name = HOSTILE.replace("/", "")
        (self.folder / f"{name}.fil").symlink_to(TUTORIAL / "raw/day1_beam01.fil")
        (self.folder / "known.csv").write_text(f"name,P0,DM\n{HOSTILE},0.0893,68\n")
        self.tool(
            "psrsearch",
            "--quiet",
            "-o",
            "out",
            "-hidm",
            "100",
            "-zmax",
            "0",
            "--known",
            "known.csv",
            f"{name}.fil",
        )
        shutil.move(self.folder / "out/report.html", self.folder)
        shutil.rmtree(self.folder / "out")
        self.browser.get((self.folder / "report.html").as_uri())
        self.wait_for(lambda: self.find("#picture").get_property("naturalWidth") > 0)
        self.assertEqual(self.browser.title, name)
        self.assertIn(HOSTILE, self.find("#headline").text)
        self.assertFalse(self.find("#about").is_displayed())
        self.find("#show-about").click()
        self.assertIn("Time by stage", self.find("#about").text)

    def test_ten_thousand_sources_make_only_the_rows_in_sight(self):
        self.view()
        page = self.folder / "view/index.html"
        before, text, after = re.split(
            r'(?s)(?<=application/json">)(.*?)(?=</script>)', page.read_text()
        )
        data = json.loads(text)
        first = data["sources"][0]
        data["sources"] = [
            {
                **first,
                "rank": i,
                "signals": [{**first["signals"][0], "dm": i / 10, "png": str(i)}],
            }
            for i in range(1, 10001)
        ]
        page.write_text(before + json.dumps(data) + after)
        self.browser.refresh()
        self.press(Keys.END + "k5")
        self.assertLess(len(self.rows()), 40)
        self.assertEqual(self.rows()[-2][::5], ["9999", "RFI"])
        self.assertEqual(self.find("#count").text, "10000 of 10000 shown, 1 labelled")


if __name__ == "__main__":
    unittest.main()
