"""The names of the files and folders in a working folder, such as work/adapt."""

#: The paths, settings and checksums that every step depends on.
INPUTS_FILE = "inputs.json"
#: The answers' checksum, the user's own attributes, and the config's [corrections]. Only the steps
#: that read the answers depend on these.
CORRECTIONS_FILE = "corrections.json"
#: Every answer so far, as mention JSONL.
ANSWERS_FILE = "answers.jsonl"
#: The next questions.
QUESTIONS_FILE = "uncertain.jsonl"
#: The questions that `negnap teach` has asked.
HISTORY_FILE = "teaching.json"

# Each step has a folder, in which it leaves a summary when it has finished.
SUMMARY_FILE = "summary.json"
NOTES_FOLDER = "notes"
ASKED_FOLDER = "asked"
PSEUDO_FOLDER = "pseudo"
PRETRAINED_FOLDER = "pretrained"
SEARCH_FOLDER = "search"
SELF_TRAINED_FOLDER = "self-trained"
CHOSEN_FOLDER = "chosen"
CORRECTED_FOLDER = "corrected"
REPORTED_FOLDER = "reported"

#: The sample of the notes, with their mentions.
NOTES_FILE = f"{NOTES_FOLDER}/notes.jsonl"
#: The source's output for those mentions, which is kept so that later rounds start quickly.
READINGS_FILE = f"{NOTES_FOLDER}/readings.safetensors"
#: Sentences whose nouns were labelled by rule, for pre-training.
PSEUDO_FILE = f"{PSEUDO_FOLDER}/pseudo.jsonl"
#: Notes with unlabelled mentions, for self-training.
UNLABELLED_FILE = f"{PSEUDO_FOLDER}/targets.jsonl"
#: A marker model that imitates the source, if the config asks for one.
MARKER_SOURCE_FOLDER = f"{PSEUDO_FOLDER}/marker-source"

# The results, which the last step writes.
MODEL_FOLDER = "model"
REPORT_FILE = "report.html"
CHANGED_FILE = "changed.jsonl"
SCORES_FILE = "scores.json"
