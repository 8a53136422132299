"""The report and the viewer in a real browser, with no network. Skipped where there is none."""

import json
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect, sync_playwright

from combatlab.command.catalogue import all_notebooks
from combatlab.command.report import PAPERS, note_run, write_index, write_page
from combatlab.lab.files import CHECKOUT
from combatlab.lab.viewer import Viewer, element

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="neither Chromium nor Chrome is installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def phone(browser):
    page, faults = browser.new_page(viewport={"width": 375, "height": 700}, offline=True), []
    page.on("pageerror", faults.append)
    page.on("requestfailed", faults.append)
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The report of the published results."""
    out = tmp_path_factory.mktemp("report")
    shutil.copytree(CHECKOUT / "figures", out / "figures")
    (out / "notebooks").mkdir()
    for notebook in all_notebooks():
        write_page(out / "notebooks" / shutil.copy(notebook.path, out / "notebooks"))
        note_run(out, notebook, {"scale": "standard", "seed": 0}, seconds=1, problem=None)
    write_index(out)
    return out


def test_the_front_page_answers_each_question_on_its_first_screen_and_leads_to_the_games(report, phone):
    phone.goto((report / "index.html").as_uri())
    assert phone.locator(".answers td:nth-child(2)").all_inner_texts() == [p["question"] for p in PAPERS.values()]
    assert phone.locator(".answers .verdict").count() == phone.locator(".details img").count() == len(PAPERS)
    phone.set_viewport_size({"width": 1300, "height": 900})
    assert phone.locator(".watch").bounding_box()["y"] < 900
    phone.locator(".watch a").last.click()
    expect(phone.locator(".combatlab-viewer").first).to_be_in_viewport()


@pytest.mark.parametrize("paper", PAPERS)
def test_a_link_to_a_figure_or_table_has_a_place_to_land(report, phone, paper):
    phone.goto((report / f"{paper}.html").as_uri())
    links = phone.evaluate("[...document.querySelectorAll('li a')].map(a => a.getAttribute('href').split('#'))")
    places = [link for link in links if len(link) == 2]
    assert places and [link for link in places if f'id="{link[1]}"' not in (report / link[0]).read_text()] == []


def test_a_wide_table_keeps_its_row_labels_in_view(report, phone):
    phone.goto((report / "notebooks/11_abstract_combat_tournament.html").as_uri())
    lefts = phone.evaluate("""[...document.querySelectorAll('table')].filter(t => t.scrollWidth > 500).map(t => {
        t.scrollLeft = 999;
        return t.querySelector('tbody th:last-of-type')?.getBoundingClientRect().left ?? 0;
    })""")
    assert lefts and min(lefts) >= 0


def test_every_page_fits_a_phone_and_its_links_lead_somewhere(report, phone):
    for file in [*report.glob("*.html"), *report.glob("notebooks/*.html")]:
        phone.goto(file.as_uri())
        assert phone.evaluate("document.documentElement.scrollWidth") <= 375, file.name
        assert phone.title().startswith(phone.inner_text("h1")) or file.parent == report
        links = phone.evaluate("[...document.links].filter(a => a.protocol == 'file:').map(a => decodeURI(a.pathname))")
        assert [link for link in links if not (report / link).exists()] == [], file.name
        shrunk = "[...document.querySelectorAll('.output_png img, .details img')].filter(i => i.getBoundingClientRect().width < 0.75 * i.naturalWidth).length"  # noqa: E501
        assert phone.evaluate(shrunk) == 0, file.name


@pytest.mark.parametrize("study", ["abstract_combat", "wizard_wars", "robocode", "wargames"])
def test_each_game_has_the_viewer_in_a_page(report, phone, study):
    pages = [
        file for file in sorted(report.glob(f"notebooks/*{study}*.html")) if "combatlab-viewer" in file.read_text()
    ]
    phone.goto(pages[0].as_uri())
    viewer = phone.locator(".combatlab-viewer").first
    before = viewer.locator("svg").inner_html()
    viewer.get_by_role("slider").press("End")
    assert viewer.locator("svg").inner_html() != before


def test_the_viewer_plays_pauses_and_steps_and_shows_text_as_text(phone, tmp_path):
    name = "</script><img src=x>É"
    frames = [[element("text", f"{name}{number}", x=50, y=20)] for number in range(5)]
    Viewer(frames, [f"{name} {n}" for n in range(5)], f"{name} won", name, size=(300, 40), seconds=1).save(
        tmp_path / "v.html"
    )
    phone.clock.install(time=0)
    phone.goto((tmp_path / "v.html").as_uri())
    phone.clock.pause_at(1000)
    seen = []
    for button, seconds in ("Next", 0), ("Play", 2), ("Pause", 9), ("Back", 0), ("Play", 9), ("Play", 0):
        phone.get_by_role("button", name=button).click()
        phone.clock.run_for(1000 * seconds)
        seen.append(phone.text_content("svg"))
    assert seen == [f"{name}{number}" for number in (1, 3, 3, 2, 4, 0)]
    assert f"{name} won" in phone.inner_text("body")


SLIDING = """import time, matplotlib.pyplot as plt
from combatlab.lab.progress import progress_line
from combatlab.lab.teaching import sliders
with progress_line("waiting", 25) as progress:
    for _ in range(25): time.sleep(0.1); progress.update(1)
sliders(lambda k=3: plt.plot(range(k)), k=(2, 9, 1))"""


def test_in_jupyterlab_progress_leaves_nothing_behind_and_sliders_outlast_a_reload(browser, tmp_path, monkeypatch):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=[new_code_cell(SLIDING)], metadata={"kernelspec": kernel}), tmp_path / "n.ipynb")
    monkeypatch.delenv("COMBATLAB_OUT")
    for folder in "JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTERLAB_WORKSPACES_DIR":
        monkeypatch.setenv(folder, str(tmp_path / "state"))
    options = "--allow-root --no-browser --ip 127.0.0.1 --port 0 --LabApp.news_url=None"
    command = [sys.executable, "-m", "jupyterlab", *options.split()]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
        try:
            while not (about := [text for f in tmp_path.glob("state/jpserver-*.json") if (text := f.read_text())]):
                assert server.poll() is None
                time.sleep(0.1)
            page = browser.new_page()
            page.on("dialog", lambda dialog: dialog.accept())
            page.set_default_timeout(120_000)
            page.goto("{url}lab/tree/n.ipynb?token={token}".format(**json.loads(about[0])))
            page.get_by_text("| Idle").wait_for()
            page.locator(".jp-CodeCell .cm-content").press("Control+Enter")
            (picture := page.locator(".combatlab-sliders img")).wait_for()
            assert page.locator('[data-mime-type$="stderr"]').count() == page.get_by_text("% of 25").count() == 0
            with page.expect_response(lambda response: response.request.method == "PUT" and "n.ipynb" in response.url):
                page.keyboard.press("Control+s")
            page.reload()
            before = picture.get_attribute("src")
            page.locator(".noUi-handle").press("ArrowRight")
            expect(picture).not_to_have_attribute("src", before, timeout=60_000)
            page.close()
        finally:
            server.terminate()
