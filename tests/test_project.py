"""Every command of project.yml, through the splitting that spaCy does on each system."""

import pytest
import weasel.util.commands
from weasel.util import load_project_config, parse_config_overrides, split_command

from spacy_negnap import cli
from spacy_negnap.cli._project_values import as_typed

VALUES = ["--vars.notes", "my notes.csv", "--vars.cdsco", "my data/sco", "--vars.gpu_id", "3"]


def is_kept(step):
    """Whether a stored project's step still runs. The changelog has the upgrade for the other."""
    return step["name"] != "prepare-languages"


@pytest.fixture
def split(root, monkeypatch):
    def commands(*values, windows, project=root):
        monkeypatch.setattr(weasel.util.commands, "is_windows", windows)
        config = load_project_config(project, overrides=parse_config_overrides(list(values)))
        steps = [step for step in config["commands"] if project == root or is_kept(step)]
        return [split_command(line) for step in steps for line in step["script"]]

    return commands


def parsed(command):
    if command[2] == "spacy":
        # spaCy reads the values of overrides as JSON, which takes their quotes off.
        return [parse_config_overrides([f"--any.value={part}"]) for part in command]
    return vars(cli.build_parser().parse_args(as_typed(command[3:])))


@pytest.mark.parametrize("project", [".", "tests/stored/project-2"])
def test_every_command_means_on_windows_what_it_means_elsewhere(split, root, project):
    posix, windows = (split(*VALUES, windows=w, project=root / project) for w in (False, True))
    assert posix != windows and list(map(parsed, posix)) == list(map(parsed, windows))
    assert parsed(windows[0])["notes"] == "my notes.csv" and not parsed(windows[0])["terms"]


def test_the_gpu_reaches_every_command_that_trains(split):
    commands = [c for c in split(*VALUES, windows=False) if c[2] == "spacy_negnap"]
    gpus = {tuple(c[3:5]): parsed(c).get("gpu_id") for c in commands}
    assert all(gpus["scope", step] == 3 for step in ("train", "label", "evaluate", "study"))
    adapting = {step: gpu for (command, step), gpu in gpus.items() if command == "adapt"}
    assert {step for step, gpu in adapting.items() if gpu != 3} == {"inputs"}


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
    arguments = parsed(split(*values, windows=windows)[0])
    assert (arguments["notes"], arguments["delimiter"]) == (meant, "\t")


def test_a_version_that_spacy_may_have_cut_stops_the_first_step(split, capsys):
    with pytest.raises(SystemExit):
        cli.main(split("--vars.version", "1.10", windows=False)[0][3:])
    assert "1.1.0 or 1.10.0" in capsys.readouterr().err
    packaging = [c for c in split("--vars.version", "1.10.0", windows=True) if c[3] == "package"]
    assert {parsed(command)["version"] for command in packaging} == {"1.10.0"}
