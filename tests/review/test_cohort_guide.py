def test_the_guides_check_of_a_sample(guide, show):
    page = guide("cohort.md")
    page.save("export.csv", "terms.csv")
    assert "1 term never matched: lung clot" in page.run().err

    tab = show()
    tab.choose("#order", "Random sample")
    tab.press("a a")
    tab.download("#download-sample")
    assert page.run().out.splitlines()[1].split()[:5] == ["DVT", "1", "1", "1", "1.000"]
    assert not page.commands
