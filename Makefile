PYTHON ?= python3
LOWEST_PYTHON ?= python3.10
BIN := .venv/bin
PIP := -m pip install --quiet

.PHONY: demo docs test test-medspacy test-lowest test-offline benchmark

demo: .venv/.run
	@$(BIN)/negnap annotate assets/notes.jsonl --terms assets/terms.txt

docs: .venv/.run
	$(BIN)/python docs/commands.py

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# The same tests beside medspaCy, on spaCy 3.7.5 and NumPy 1.26. CI does not run this.
test-medspacy: .venv-old/.ready
	.venv-old/bin/python -m pytest

# The same tests at the lowest declared versions, in 6 GB. CI does not run this.
test-lowest: .venv-lowest/.ready
	.venv-lowest/bin/python -m pytest

# The closed-network guide with a real wheel of every dependency. CI links them in, to save time.
test-offline: .venv/.test
	NEGNAP_ALL_WHEELS=1 $(BIN)/python -m pytest tests/system/test_closed_network.py

# Needs the corpora in data/ (`negnap fetch`) and an idle machine.
benchmark: .venv/.run .venv-negspacy/.ready .venv-medspacy/.ready .venv-inference/.ready
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/scope_speed.py

.venv/.run: requirements/run.txt setup.cfg
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python $(PIP) -r requirements/run.txt -e .
	touch $@

.venv/.test: requirements/test.txt .venv/.run
	$(BIN)/python $(PIP) -r requirements/test.txt
	touch $@

.venv-old/.ready: requirements/medspacy.txt setup.cfg
	test -x .venv-old/bin/python || $(PYTHON) -m venv .venv-old
	.venv-old/bin/python $(PIP) -r requirements/medspacy.txt -e .
	touch $@

.venv-inference/.ready: requirements/inference.txt setup.cfg
	$(PYTHON) -m venv .venv-inference
	.venv-inference/bin/python $(PIP) -r requirements/inference.txt
	.venv-inference/bin/python $(PIP) --no-deps -e .
	touch $@

.venv-negspacy/.ready:
	$(PYTHON) -m venv .venv-negspacy
	.venv-negspacy/bin/python $(PIP) negspacy==1.1.0 spacy==3.8.21
	touch $@

.venv-edsnlp/.ready:
	$(PYTHON) -m venv .venv-edsnlp
	.venv-edsnlp/bin/python $(PIP) edsnlp==0.23.0 spacy==3.8.21
	touch $@

.venv-clinlp/.ready:
	$(PYTHON) -m venv .venv-clinlp
	.venv-clinlp/bin/python $(PIP) clinlp==0.10.0 spacy==3.8.21
	touch $@

.venv-medspacy/.ready:
	$(PYTHON) -m venv .venv-medspacy
	.venv-medspacy/bin/python $(PIP) medspacy==1.3.1 spacy==3.7.5
	touch $@

.venv-lowest/.ready: requirements/lowest.txt setup.cfg
	$(LOWEST_PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/python $(PIP) -r requirements/lowest.txt -e .
	touch $@
