def test_the_database_guide(guide, postgres, table):
    postgres.add_notes(range(6))
    page = guide("database.md")
    page.run(postgres.url)
    assert [row["mrn"] for row in table("patients.csv")] == ["000", "001"]

    (nightly_job,) = page.commands
    page.run(postgres.url)
    postgres.add_notes([7])
    page.commands.append(nightly_job)
    assert "Passed over 6 notes" in page.run(postgres.url).err
    assert postgres("SELECT count(*) FROM mentions") == [(10,)]


def test_the_omop_guide(guide, postgres):
    page = guide("omop.md")
    page.save("concepts.csv")
    postgres(
        "CREATE SCHEMA cdm; CREATE TABLE cdm.note AS "
        "SELECT 3 AS note_id, 9 AS person_id, 'Visit' AS note_title, 'No fever.' AS note_text"
    )
    page.run(postgres.url)
    assert not page.commands
    rows = postgres("SELECT note_id, note_nlp_concept_id, term_exists FROM cdm.note_nlp")
    assert rows == [(3, 437663, "N")]
