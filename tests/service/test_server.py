import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from spacy_negnap.batch.label_settings import LabelSettings
from spacy_negnap.batch.labeller import Labeller
from spacy_negnap.cli import main
from spacy_negnap.errors import NegnapError
from spacy_negnap.service import worker
from spacy_negnap.service.access import check_exposure, read_token

NOTE = {"text": "Denies fever.", "spans": [{"start": 7, "end": 12}]}


def workers(service):
    children = pytest.importorskip("psutil").Process(service.process.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def test_a_lone_worker_is_replaced_once_whatever_is_waiting(serve):
    service = serve("--language", "es", OMP_NUM_THREADS="2")
    note = {"text": "Niega fiebre.", "spans": [{"start": 6, "end": 12}]}
    uploads = [service.begin(note | {"id": number}) for number in range(8)]
    workers(service)[0].kill()
    with ThreadPoolExecutor(8) as clients:
        replies = [reply for _, reply in clients.map(lambda upload: upload.finish(), uploads)]
    assert [reply["id"] for reply in replies] == list(range(8))
    assert [reply["spans"][0]["negated"] for reply in replies] == [True] * 8
    # A full batch is given more threads than a small one.
    many = service.post("/annotate", json=[note | {"text": note["text"].ljust(9000)}] * 6).json()
    assert [each["spans"] for each in many] == [replies[0]["spans"]] * 6
    service.terminate()
    assert service.log().count("A worker died") == 1


def test_workers_are_replaced_if_they_die_and_finish_their_requests_on_sigterm(serve):
    service = serve("--workers", 2)
    assert "--terms" in service.post("/annotate", json={"text": "No fever."}).json()["detail"]
    assert "entity_spans" in service.post("/process", json={"text": "No fever."}).json()["detail"]

    workers(service)[0].kill()
    # The workers take turns, so one of these goes to the dead one.
    for _ in range(2):
        assert service.post("/annotate", json=NOTE).json()["spans"][0]["negated"]
    running = workers(service)
    assert len(running) == 2

    uploads = [service.begin([NOTE] * 20) for _ in range(4)]
    service.terminate()
    for upload in uploads:
        status, notes = upload.finish()
        assert (status, [note["spans"][0]["negated"] for note in notes]) == (200, [True] * 20)
    assert service.log().count("A worker died") == 1
    assert service.process.returncode == 0
    assert not any(process.is_running() for process in running)


def test_a_token_and_a_stored_model_that_has_only_negation(serve, root):
    service = serve("--model", root / "tests/stored/0.1.0/pipeline", NEGNAP_TOKEN="open-sesame")
    for wrong in ("", "Bearer open", "Bearer", "open-sesame", "Basic open-sesame"):
        reply = service.post("/annotate", json=NOTE, headers={"Authorization": wrong})
        assert reply.status_code == 401
    assert service.begin(NOTE).first_status == 401
    assert service.get("/health").json()["assertion"] is False
    with_password = service.url.replace("//", "//negnap:open-sesame@")
    assert service.post(f"{with_password}/annotate", json=NOTE).status_code == 200

    service.client.headers["Authorization"] = "Bearer open-sesame"
    document = {"doc_text": NOTE["text"], "entities": [[7, 12]]}
    assert service.post("/negation/process", json=document).status_code == 200
    assert service.post("/termexists/process", json=document).status_code == 501
    # This pipeline has an entity ruler of its own.
    (span,) = service.post("/annotate", json={"text": "No fever"}).json()["spans"]
    assert (span["start"], span["end"]) == (3, 8)
    service.terminate()
    assert "sesame" not in service.log()


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1"])
def test_any_address_but_loopback_needs_a_token_or_a_waiver(address):
    with pytest.raises(NegnapError, match="--no-token"):
        check_exposure(address, token=None, waived=False)
    check_exposure(address, token="sesame", waived=False)
    check_exposure(address, token=None, waived=True)
    check_exposure("::1", token=None, waived=False)


def test_a_token_file_as_notepad_saves_it_and_an_empty_one(tmp_path):
    file = tmp_path / "token.txt"
    file.write_bytes("sesame\r\n".encode("utf-8-sig"))
    assert read_token(file) == "sesame"
    file.write_text("\n")
    with pytest.raises(NegnapError, match="token.txt: it does not hold a token"):
        read_token(file)


def test_a_port_in_use_stops_it_with_a_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 1
    assert "Give another --host or --port" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["model", "language"])
def test_a_missing_model_or_language_stops_it_with_a_message(python, tmp_path, kind):
    command = ["-m", "spacy_negnap", "serve", "-p", 0, f"--{kind}", "zz"]
    result = python(*command, cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert f"there is no such {kind}" in result.stderr and "Traceback" not in result.stderr


def test_a_note_that_breaks_the_model_fails_alone_and_is_not_quoted(monkeypatch):
    worker.load(LabelSettings())
    label_mentions = Labeller.label_mentions

    def fragile(self, rows):
        for row in rows:
            float(row.get("weight", 0))
        return label_mentions(self, rows)

    monkeypatch.setattr(Labeller, "label_mentions", fragile)
    notes = [NOTE, NOTE | {"weight": "Zebulon"}, NOTE]
    tasks = [worker.Task([note], assertion=False, find_mentions=False) for note in notes]
    first, failure, last = worker.label(tasks)
    assert first == last and first[0]["spans"][0]["negated"]
    assert failure.trace.endswith("ValueError") and "Zebulon" not in failure.trace
