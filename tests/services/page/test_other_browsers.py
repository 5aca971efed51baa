"""Writing, inserting, saving, playing and recording in Firefox and in WebKit."""

import os
import re
import subprocess
from contextlib import ExitStack, suppress

import pytest
from selenium import webdriver
from selenium.common import TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

TEXT = "return [...document.querySelectorAll(arguments[0])].map((n) => n.textContent).join('\\n')"


pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # Selenium's own use.


def firefox(tool, stack):
    options = webdriver.FirefoxOptions()
    options.binary_location = tool("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("media.navigator.streams.fake", True)
    options.set_preference("media.navigator.permission.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(tool("geckodriver")))


def webkit(tool, stack):
    """It has no headless mode, so it gets a display of its own."""
    command = [tool("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x900x24"]
    display = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(display.terminate)
    options = webdriver.WebKitGTKOptions()
    for flag in ("--automation", "--enable-mock-capture-devices=true", "--geometry=1200x850"):
        options.add_argument(flag)
    environment = os.environ | {"DISPLAY": f":{display.stdout.readline().strip()}"}
    service = webdriver.WebKitGTKService(tool("WebKitWebDriver"), env=environment)
    return webdriver.WebKitGTK(options, service)


@pytest.fixture(params=[firefox, webkit])
def driver(request, tool):
    with ExitStack() as stack:
        yield stack.enter_context(request.param(tool, stack))


def test_a_song_is_written_recorded_saved_and_played(driver, address, recordings):
    def find(selector):
        return driver.find_element(By.CSS_SELECTOR, selector)

    def expect(selector, pattern):
        with suppress(TimeoutException):
            WebDriverWait(driver, 30, 0.05).until(lambda _: re.search(pattern, text(selector)))
        assert re.search(pattern, text(selector))

    def text(selector):
        return driver.execute_script(TEXT, selector)

    def pick(word):
        expect("[aria-busy=false] #words .word > span", rf"(?m)^{word}$")
        find(f'#words .word[value="{word}"]').click()
        expect(".cm-line", word)

    def play():
        expect("#play:enabled", "Play")
        find("#play").click()
        expect("#time", "^0:0[1-9] /")

    driver.get(address)
    expect("#target", "___")
    for button in ("#close-guide", "#new-song"):
        find(button).click()
    find("#name").send_keys("Late Train")
    find(".cm-content").send_keys("I waited for you all day", Keys.ENTER, "And then I walked ")
    expect(".margin", "7A\n.?4B")
    find(".margin b").click()
    pick("away")
    find(".cm-content").send_keys(Keys.ENTER, "The ___ in my heart")
    expect(".margin", "A\n.?6A\n.?5B")
    pick("pain")

    find("#record").click()
    expect("#record", "Stop 0:0[3-9]")
    find("#record").click()
    expect("#favoured", "♪")

    driver.refresh()
    expect(".cm-line", "^I waited for you all day\nAnd then I walked away\nThe pain in my heart$")
    expect("#songs option:checked", "^Late Train$")
    play()
    find("#audio-file").send_keys(str(recordings["harsh"]))
    expect("#time", "/ 0:08")
    play()
