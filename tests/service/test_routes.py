import asyncio
import json
import random
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import spacy

from spacy_negnap.cli import main

SECRET = "Zebulon"
NOTE = {"text": "Denies fever."}


@pytest.fixture(scope="module")
def service(serve):
    limits = ["--max-bytes", 50_000, "--max-requests", 8, "--upload-seconds", 3]
    service = serve("--terms", "terms.txt", *limits)
    yield service
    service.terminate()
    assert service.log() == f"Listening on {service.url}\n"


def entities(text, *words):
    return [(text.index(word), text.index(word) + len(word)) for word in words]


def polarities(service, text, spans, route):
    transformer = pytest.importorskip("ctakesclient.transformer")

    async def ask():
        async with httpx.AsyncClient(trust_env=False, timeout=60) as client:
            url = f"{service.url}/{route}/process"
            model = transformer.TransformerModel(route)
            return await transformer.list_polarity(text, spans, url=url, client=client, model=model)

    return [polarity.name for polarity in asyncio.run(ask())]


@pytest.mark.parametrize("assertion", [False, True])
def test_eight_clients_get_the_commands_labels(service, folder, root, assertion):
    compare_with_the_command(service, ["--terms", folder / "terms.txt"], folder, root, assertion)


def test_a_note_in_another_language_is_read_in_it(service):
    span = {"start": 15, "end": 19}
    notes = [{"text": "Su madre tiene asma.", "spans": [span]}, NOTE]
    spanish, english = service.post("/annotate?assertion=true", json=notes).json()
    assert (spanish["read_as"], spanish["spans"][0]["assertion"]) == ("es", "family")
    assert "read_as" not in english and english["spans"][0]["assertion"] == "absent"


def test_a_models_own_entities_are_the_mentions_as_for_the_command(serve, folder, root):
    nlp = spacy.blank("en")
    labels = {"fever": "SIGN", "cough": "SIGN", "pain": "SIGN", "the": "OTHER", "No": "SIGN"}
    patterns = [{"label": label, "pattern": word, "id": word} for word, label in labels.items()]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("negation_classifier")
    nlp.to_disk(folder / "with_entities")
    options = ["--model", folder / "with_entities", "--ner-label", "SIGN"]
    service = serve(*options)
    for assertion in (False, True):
        compare_with_the_command(service, options, folder, root, assertion)
    spans = service.post("/annotate", json={"text": "Denies the fever."}).json()["spans"]
    assert [(span["ent_id"], span["negated"]) for span in spans] == [("fever", True)]


def compare_with_the_command(service, options, folder, root, assertion):
    lines = (root / "assets/notes.jsonl").read_text("utf-8").splitlines()[:14]
    own = {"id": "😀", "text": "😀 No N/V.", "ward": [7], "spans": [{"start": 7, "end": 8}]}
    marked = {"id": "html", "text": "<p>She doesn&#39;t have cough.</p><p>Has a fever.</p>"}
    notes = [*map(json.loads, lines), own, marked, {"id": "empty", "text": ""}]
    source = folder / "notes.jsonl"
    output = folder / "labelled.jsonl"
    source.write_text("\n".join(map(json.dumps, notes)))
    command = ["annotate", source, *options, "-o", output]
    if assertion:
        command.append("--assertion")
    assert main([str(argument) for argument in command]) == 0
    expected = [json.loads(line) for line in output.read_text().splitlines()]
    assert {span["negated"] for note in expected for span in note["spans"]} == {True, False}

    def label(body):
        return service.post("/annotate", params={"assertion": assertion}, json=body).json()

    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(label, notes)) == expected
    assert label(notes) == expected
    assert label([]) == []


def test_ctakesclient_gets_a_polarity_for_just_its_entities_in_their_order(service):
    text = "😀 She has a cough and a headache.\r\nShe denies fever or chest pain."
    spans = entities(text, "chest pain", "headache", "pain", "headache")
    assert polarities(service, text, spans, "negation") == ["neg", "pos", "neg", "pos"]
    assert polarities(service, text, [], "negation") == []
    reply = service.post("/negation/process", json={"doc_text": text, "entities": spans[:2]})
    assert reply.json() == {"statuses": [1, -1]}
    for route in ("initialize", "collection_process_complete"):
        assert service.post(f"/negation/{route}").status_code == 200


def test_offsets_index_the_text_that_comes_back(service):
    sent = "She doesn&#39;t have cough."
    note = service.post("/annotate", json={"text": sent}).json()
    (span,) = note["spans"]
    assert (note["text"][span["start"] : span["end"]], span["negated"]) == ("cough", True)
    assert (note["text"], note["converted"]) == ("She doesn't have cough.", True)
    with_offsets = {"text": sent, "spans": [{"start": 21, "end": 26}]}
    for route, body in [("annotate?as_is=true", {"text": sent}), ("annotate", with_offsets)]:
        note = service.post(f"/{route}", json=body).json()
        assert (note["text"], note["spans"][0]["start"]) == (sent, 21)


@pytest.mark.parametrize("route", ["/process", "/negation/process?max_seq_length=256"])
def test_newer_clients_get_a_prediction_for_each_entity(service, route):
    text = f"{'Seen today. ' * 10}She has a headache but denies nausea."
    body = {"text": text, "entity_spans": entities(text, "nausea", "headache")}
    nausea, headache = service.post(route, json=body).json()
    assert headache["text"] == f"{text[30:130]}<e>headache</e> but denies nausea."
    for found, prediction in [(nausea, "1"), (headache, "-1")]:
        assert list(found) == ["text", "Negation"]
        probs = found["Negation"]["probs"]
        assert found["Negation"]["prediction"] == max(probs, key=probs.get) == prediction
        assert probs["1"] + probs["-1"] == pytest.approx(1)
    assert service.post(route, json=body | {"entity_spans": []}).json() == []


@pytest.mark.parametrize("text", ["A cough, but no <e>itch</e>.", "Denies fever."])
def test_with_no_spans_a_mention_is_marked_or_found(service, text):
    (found,) = service.post("/process", json={"text": text}).json()
    assert found["text"] == text.replace("fever", "<e>fever</e>")
    assert found["Negation"]["prediction"] == "1"


@pytest.mark.parametrize("depth", [90, 101, 600, 950, 20_000])
def test_json_of_any_depth_is_answered_or_refused(service, depth):
    body = f'{{"text": "No fever.", "more": {"[" * depth}{"]" * depth}}}'
    reply = service.post("/annotate", content=body)
    assert reply.status_code == (200 if depth < 100 else 422)
    assert ("levels deep" in reply.text) == (depth > 100)


def test_a_term_exists_if_the_patient_has_or_had_it(service):
    text = (
        "She has a cough. She has a history of asthma. She denies fever. Possible pneumonia. "
        "Her mother had diabetes. Return if you develop chest pain."
    )
    spans = entities(text, "cough", "asthma", "fever", "pneumonia", "diabetes", "chest pain")
    assert polarities(service, text, spans, "termexists") == ["pos"] * 2 + ["neg"] * 4
    reply = service.post("/termexists/process", json={"doc_text": text, "entities": spans[1:3]})
    assert reply.json() == {"statuses": [1, -1]}


def test_offsets_are_accepted_exactly_when_they_are_in_the_text(service):
    chance = random.Random(0)
    for _ in range(60):
        text = "".join(chance.choices(["no ", "😀", "\r\n", "é", " ", "rash", "."], k=4))
        start, end = (chance.randint(-1, len(text) + 1) for _ in range(2))
        body = {"doc_text": text, "entities": [[start, end]]}
        status = service.post("/negation/process", json=body).status_code
        assert status == (200 if 0 <= start < end <= len(text) else 422), body


@pytest.mark.parametrize(
    ("route", "body", "problem"),
    [
        ("annotate", [NOTE, {"text": SECRET, "spans": [{"start": 2, "end": 9}]}], "Note 2: span 1"),
        ("annotate", {"text": SECRET, "spans": [{"start": SECRET, "end": 3}]}, "whole-number"),
        ("annotate", {"text": SECRET, "spans": SECRET}, "`spans` is not a list"),
        ("annotate", {"text": f"{SECRET} \ud83d"}, "surrogate"),
        ("annotate", {SECRET: SECRET}, "Note 1 has no `text`"),
        ("annotate", SECRET, "Note 1 has no `text`"),
        ("annotate", b'{"text": "Zebulon\nhas"}', "not JSON at line 1, column 18"),
        ("annotate", '{"text": "Zebulon é"}'.encode("cp1252"), "UTF-8"),
        ("annotate", b"", "not JSON"),
        (f"annotate?assertion={SECRET}", NOTE, "true or false"),
        ("annotate?by=note", NOTE, "option `by`"),
        (f"annotate?{SECRET}", NOTE, "takes assertion, as_is"),
        ("process?assertion=true", NOTE, "option `assertion`"),
        ("process", {"text": SECRET, "entity_spans": [[2, 9]]}, "span 1 runs from 2 to 9"),
        ("process", {"text": SECRET, "entity_spans": SECRET}, "entity_spans: "),
        ("process", {"text": f"<e>{SECRET}</e> <e>x</e>"}, "several mentions"),
        ("process", {"text": SECRET, "entities": [[0, 2]]}, "doc_text: Field required"),
        ("negation/process", {"doc_text": SECRET}, "entities: Field required"),
        ("negation/process", {"doc_text": [SECRET], "entities": []}, "doc_text: "),
        ("negation/process", {"doc_text": SECRET, "entities": [[1]]}, "entities.0.1: "),
        ("termexists/process", {"doc_text": SECRET, "entities": [[SECRET, 2]]}, "entities.0.0: "),
        ("termexists/process", [SECRET], "The body: "),
    ],
)
def test_bad_input_gets_422_and_is_not_quoted(service, route, body, problem):
    reply = service.post(f"/{route}", content=body if type(body) is bytes else json.dumps(body))
    assert reply.status_code == 422
    assert problem in reply.json()["detail"] and SECRET not in reply.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_saves_it_gives_the_same_labels(service, encoding):
    saved = json.dumps(NOTE | {"spans": None}, indent=2).replace("\n", "\r\n").encode(encoding)
    reply = service.post("/annotate", content=saved)
    assert reply.json() == service.post("/annotate", json=NOTE).json()


def test_a_large_body_gets_413_before_it_is_sent(service):
    upload = service.begin({"text": "x" * 50_000})
    assert upload.first_status == 413
    assert "50,000 bytes" in upload.reply()[1]["detail"]
    assert service.post("/annotate", content=iter([b" " * 30_000] * 2)).status_code == 413
    assert service.post("/annotate", content=b"[]".ljust(50_000)).status_code == 200


def test_overload_gets_503_and_stalled_clients_lose_their_places(service):
    uploads = [service.begin(NOTE) for _ in range(8)]
    refused = service.post("/annotate", json=NOTE)
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert service.get("/health").json()["status"] == "ok"
    assert uploads.pop().finish()[0] == 200
    uploads.pop().socket.close()
    assert [upload.reply()[0] for upload in uploads] == [408] * 6
    uploads = [service.begin(NOTE) for _ in range(8)]
    assert [upload.finish()[0] for upload in uploads] == [200] * 8


def test_the_description_is_complete_and_names_no_address(service):
    reply = service.get("/openapi.json")
    description = reply.json()
    schemas = {}
    for route in ("/annotate", "/process", "/negation/process", "/termexists/process"):
        operation = description["paths"][route]["post"]
        schemas[route] = operation["requestBody"]["content"]["application/json"]["schema"]
        assert "50,000 bytes" in operation["responses"]["413"]["description"]
    note = {"$ref": "#/components/schemas/NoteBody"}
    assert schemas["/annotate"]["oneOf"] == [note, {"type": "array", "items": note}]
    for route in ("/process", "/negation/process"):
        titles = [schema["title"] for schema in schemas[route]["oneOf"]]
        assert titles == ["InputDocument", "EntityDocument"]
    assert schemas["/termexists/process"]["title"] == "EntityDocument"
    titles = {schema["title"] for schema in description["components"]["schemas"].values()}
    assert {"Note", "Mention", "Cue"} <= titles
    named = {part.partition('"')[0] for part in reply.text.split("#/components/schemas/")[1:]}
    assert named == set(description["components"]["schemas"])
    assert "://" not in reply.text
    for page in ("/docs", "/redoc", f"/negation/{SECRET}"):
        assert service.get(page).json() == {"detail": "Not Found"}
