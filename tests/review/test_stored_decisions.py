"""What each release's page left in a browser and in files. They are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "stored"
COMMAND = "annotate notes.csv --terms terms.txt -o review.html"


@pytest.fixture
def reopened(negnap, show):
    """Makes the stored notes' page again, in a browser that has a stored folder's entries."""

    def reopen(folder, options):
        shutil.copytree(STORED / "review-1", ".", dirs_exist_ok=True)
        negnap(f"{COMMAND} {options}")
        entries = (STORED / folder / "storage.json").read_text()
        show().run(f"Object.entries({entries}).forEach((entry) => localStorage.setItem(...entry))")
        return show()

    return reopen


def without_review(rows):
    return [{name: value for name, value in row.items() if name != "review"} for row in rows]


@pytest.mark.parametrize("folder", ["review-1", "review-2"])
def test_decisions_on_mentions_open_from_the_browser_and_from_a_file(reopened, folder):
    path = STORED / folder / "reviewed.jsonl"
    stored = without_review(map(json.loads, path.read_bytes().splitlines()))
    tab = reopened(folder, "--assertion")
    assert without_review(tab.saved_rows()) == stored
    tab.choose("#order", "Random sample")
    # The sample's first row was skipped, so these count only by having been decided in it.
    assert tab.text("#sample-progress").startswith("2 of 4 reviewed")
    tab.click_and_confirm("#clear")
    assert tab.load(path) == "Loaded 3 decisions from reviewed.jsonl."
    assert without_review(tab.saved_rows()) == stored


def test_a_check_of_cells_opens_from_the_browser_and_from_a_file(reopened):
    tab = reopened("review-2", "--by mrn")
    assert tab.estimates["RASH"][0].startswith("0.00 (0/1)")
    tab.click_and_confirm("#clear")
    tab.load(STORED / "review-2/sample-cells.jsonl")
    assert tab.estimates["RASH"][0].startswith("0.00 (0/1)")
