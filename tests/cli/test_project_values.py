from spacy_negnap.cli._project_values import as_typed


def test_a_command_that_no_project_runs_gets_its_arguments_as_they_are():
    command = ["annotate", "--query", "SELECT *\nFROM notes", "--keep", '"a\tb"']
    assert as_typed(command) == command


def test_a_path_is_restored_unless_it_is_there_as_it_is(tmp_path):
    folder = tmp_path / "data\tables"
    assert as_typed(["adapt", str(folder)]) == ["adapt", str(tmp_path / r"data\tables")]
    folder.mkdir()
    assert as_typed(["adapt", str(folder)]) == ["adapt", str(folder)]
