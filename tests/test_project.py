"""Every command of project.yml, through the splitting that spaCy does on each system."""

import pytest
import weasel.util.commands
from weasel.util import load_project_config, parse_config_overrides, split_command

from spacy_negnap import cli
from spacy_negnap.cli._project_values import as_typed

VALUES = ["--vars.notes", "my notes.csv", "--vars.cdsco", "my data/sco", "--vars.gpu_id", "3"]
# A stored project's step that no longer runs. The changelog says how to upgrade.
RETIRED_STEP = "prepare-languages"


@pytest.fixture
def split(root, monkeypatch):
    """Gives a project's commands as lists of words, such as ["python", "-m", "spacy", ...]."""

    def commands(*values, windows, project=root):
        monkeypatch.setattr(weasel.util.commands, "is_windows", windows)
        config = load_project_config(project, overrides=parse_config_overrides(list(values)))
        steps = config["commands"]
        if project != root:
            steps = [step for step in steps if step["name"] != RETIRED_STEP]
        return [split_command(line) for step in steps for line in step["script"]]

    return commands


def module_of(command):
    """The MODULE of `python -m MODULE ARGUMENTS...`."""
    return command[2]


def arguments_of(command):
    return command[3:]


def parsed(command):
    """What the command's program makes of its words."""
    if module_of(command) == "spacy":
        # spaCy reads the values of overrides as JSON, which takes their quotes off.
        return [parse_config_overrides([f"--any.value={word}"]) for word in command]
    return vars(cli.build_parser().parse_args(as_typed(arguments_of(command))))


@pytest.mark.parametrize("project", [".", "tests/stored/project-2"])
def test_every_command_means_on_windows_what_it_means_elsewhere(split, root, project):
    posix = split(*VALUES, windows=False, project=root / project)
    windows = split(*VALUES, windows=True, project=root / project)
    assert posix != windows
    assert list(map(parsed, posix)) == list(map(parsed, windows))
    first_step = parsed(windows[0])
    assert first_step["notes"] == "my notes.csv"
    assert not first_step["terms"]


def test_the_gpu_reaches_every_command_that_trains(split):
    gpu_ids = {}
    for command in split(*VALUES, windows=False):
        if module_of(command) == "spacy_negnap":
            name = " ".join(arguments_of(command)[:2])
            gpu_ids[name] = parsed(command).get("gpu_id")
    for name in ("scope train", "scope label", "scope evaluate", "scope study"):
        assert gpu_ids[name] == 3, name
    adapting = [name for name in gpu_ids if name.startswith("adapt ")]
    assert [name for name in adapting if gpu_ids[name] != 3] == ["adapt inputs"]


def test_the_questions_come_first_and_wait_for_no_training(root):
    config = load_project_config(root)
    assert config["workflows"]["adapt"][:2] == ["check-inputs", "ask-questions"]
    steps = {step["name"]: step for step in config["commands"]}
    assert set(steps["ask-questions"]["deps"]) == set(steps["check-inputs"]["outputs"])


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize(
    "typed, meant",
    [
        (r"data\new\table.csv", r"data\new\table.csv"),
        (r"C:\\Users\\me\\notes.csv", r"C:\Users\me\notes.csv"),
        (r"//server/c\u0024/notes.csv", "//server/c$/notes.csv"),
        ("C:/Anne's notes/été.csv", "C:/Anne's notes/été.csv"),
    ],
)
def test_paths_arrive_whole(split, typed, meant, windows):
    values = ["--vars.notes", typed, "--vars.delimiter", r"\t"]
    first_step = parsed(split(*values, windows=windows)[0])
    assert first_step["notes"] == meant
    assert first_step["delimiter"] == "\t"


def test_a_version_that_spacy_may_have_cut_stops_the_first_step(split, capsys):
    first_command = split("--vars.version", "1.10", windows=False)[0]
    with pytest.raises(SystemExit):
        cli.main(arguments_of(first_command))
    assert "1.1.0 or 1.10.0" in capsys.readouterr().err

    commands = split("--vars.version", "1.10.0", windows=True)
    packaging = [command for command in commands if arguments_of(command)[0] == "package"]
    assert {parsed(command)["version"] for command in packaging} == {"1.10.0"}
