"""Times the page in Chromium: from a key press to the painted list, in a 200-line draft."""

import argparse
import shutil
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.inputs import distinct_lines, median_ms
from blankverse.model.bundle import Bundle
from blankverse.rpc.client import Client
from blankverse_services.config import Config
from blankverse_services.gateway.server import embedded

# A task queued from an animation frame runs once that frame has been painted.
_STOPWATCH = """() => {
  window.times = [];
  addEventListener("keydown", (event) => (window.pressed = event.timeStamp), true);
  const painted = () => times.push(performance.now() - pressed);
  const results = document.getElementById("results");
  const onChange = () =>
    results.ariaBusy === "false" && requestAnimationFrame(() => setTimeout(painted));
  new MutationObserver(onChange).observe(results, { attributeFilter: ["aria-busy"] });
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lines, config = distinct_lines(data), Config(grpc_port=0, http_port=0)
    with embedded(config, Bundle(), warm=True) as servers, sync_playwright() as playwright:
        client, draft = Client(f"127.0.0.1:{servers.grpc.port}"), "\n".join(lines[:200])
        print(f"gRPC, a line: {median_ms(client.complete, lines[:300]):.1f} ms")
        print(f"gRPC, the draft's margin: {median_ms(client.analyze_sheet, [draft] * 9):.0f} ms")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(servers.http.url)
        for button in ("#close-guide", "#new-song"):
            page.click(button)
        page.set_input_files("#audio-file", data / "music/folk_full_song.mp3")
        page.wait_for_selector("#favoured:has-text('♪')")
        page.click(".cm-content")
        page.keyboard.insert_text(draft)
        page.wait_for_timeout(1000)
        page.evaluate(_STOPWATCH)
        typed = [key for line in lines[200:206] for key in f"\n{line.replace('___', 'night')}"]
        # The page prefetches for a space or another up arrow, but not for a move to the left.
        moves = {"the up arrow": ["ArrowUp"] * 100, "a word left": ["Control+ArrowLeft"] * 100}
        for name, keys in {"typing": typed, **moves}.items():
            page.evaluate("times = []")
            for key in keys:
                (page.keyboard.type if len(key) == 1 else page.keyboard.press)(key)
                # After each word there is a pause, long enough for phrases to be asked for.
                page.wait_for_timeout(350 if key == " " else 150)
            p50, p95 = np.percentile(page.evaluate("times"), [50, 95])
            print(f"Key to painted list, {name}: p50 {p50:.0f} ms, p95 {p95:.0f} ms")


if __name__ == "__main__":
    main()
