from pathlib import Path

from spacy_negnap import annotate


def test_from_an_export_to_patients_and_a_validated_sample(guide, show, table):
    page = guide("cohort.md")
    page.save("export.csv", "terms.csv")
    assert "1 term never matched: lung clot" in page.run().err
    assert Path("patients.csv").read_text() == page.files["patients.csv"]

    page.run()
    assert [row["DVT"] for row in table("now.csv")] == ["present", "family", "absent", ""]

    page.run()
    first = table("mentions.csv")[0]
    assert (first["mrn"], first["concept_id"], first["sentence"]) == (
        "0042",
        "I82.40",
        "Possible DVT.",
    )

    page.run()
    tab = show()
    tab.choose("#order", "Random sample")
    tab.press("a a")
    tab.download("#download-sample")
    assert page.run().out.splitlines()[1].split()[:5] == ["DVT", "1", "1", "1", "1.000"]
    assert not page.commands

    page.save("better-terms.csv")
    notes = ["ST-segment depressions. Stroke volume is low.", "Depression since his strokes."]
    assert list(annotate(notes, "better-terms.csv")["text"]) == ["Depression", "strokes"]
