title: "spacy-negnap"
description: >
  Adapt the negation classifier to your own notes, or rebuild the bundled models. Set a variable
  with a dot before its name: `spacy project run adapt . --vars.notes notes.jsonl`. Paths start
  from this folder. Write them with forward slashes, on Windows too: spaCy reads a backslash as
  an escape.

vars:
  # Every workflow. -1 is the CPU, and 0 the first GPU.
  gpu_id: -1
  seed: 0
  # The wheel is en_<name>-<version>. Give the version three parts.
  name: "negnap_adapted"
  version: "0.1.0"

  # adapt. An empty value means that there is none; `negnap adapt run --help` describes each.
  notes: "assets/notes.jsonl"
  source: "bundled"
  config: "configs/adapt.cfg"
  terms: ""
  ner: ""
  tagger: ""
  lexicon: ""
  gold: ""
  labelled: ""
  language: ""
  assertion: false
  # Attributes of your own, with commas between them.
  attribute: ""
  text_column: ""
  id_column: ""
  encoding: ""
  delimiter: ""
  sheet: ""
  input_format: ""
  work: "work/adapt"

  # train and the studies. Corpora are downloaded, or copied from the folder `data_from`.
  data_from: ""
  # A folder of further evaluation files. Training rows that repeat one of their texts are dropped.
  evaluation: "assets/cases"
  # Labelled mentions that compare-adaptation also scores, as its "Hard cases".
  cases: "assets/cases/kinds.jsonl"
  # What `package` builds: "bundled", or a pipeline such as training/classifier/final.
  model: "bundled"
  model_name: "negnap"
  seeds: 3
  workers: 1

  # scope, bioscope and study-scope.
  cdsco: "data/cdsco/SEM-2012-SharedTask-CD-SCO"
  vectors: "en_core_web_lg"
  study_seeds: 5
  study_features: "words pos"
  study_dropout: 0.5

workflows:
  adapt:
    - check-inputs
    - ask-questions
    - make-pseudo-data
    - pretrain
    - search-thresholds
    - self-train
    - report
    - package-adapted
  train:
    - fetch-corpora
    - prepare-examples
    - drop-overlap
    - train-first-round
    - prepare-second-round
    - train-second-round
    - calibrate
    - distil
  train-languages:
    - fetch-corpora
    - fetch-language-corpora
    - prepare-languages
    - train-languages-first-round
    - prepare-languages-second-round
    - train-languages-second-round
    - train-languages-third-round
    - calibrate-languages
    - distil-languages
  compare-adaptation:
    - fetch-corpora
    - train-chia-source
    - train-maccrobat-source
    - compare-methods
  scope:
    - fetch-scope-corpora
    - train-scope-teachers
    - label-scopes
    - train-scope
    - label-note-scopes
    - train-note-scopes
    - finish-scopes
    - distil-scopes
  bioscope:
    - fetch-bioscope
    - train-bioscope
  study-scope:
    - fetch-scope-corpora
    - run-scope-study

commands:
  - name: check-inputs
    help: "Check the inputs, and record their checksums so that unchanged steps are skipped"
    no_skip: true
    script:
      - >-
        python -m spacy_negnap adapt inputs --work "${vars.work}" --notes "${vars.notes}"
        --source "${vars.source}" --config "${vars.config}" --seed ${vars.seed}
        --terms "${vars.terms}" --ner "${vars.ner}" --tagger "${vars.tagger}"
        --lexicon "${vars.lexicon}" --gold "${vars.gold}" --labelled "${vars.labelled}"
        --text-column "${vars.text_column}" --id-column "${vars.id_column}"
        --encoding "${vars.encoding}" --delimiter "${vars.delimiter}" --sheet "${vars.sheet}"
        --input-format "${vars.input_format}" --language "${vars.language}"
        --assertion ${vars.assertion} --attribute "${vars.attribute}"
        --project-version "${vars.version}"
    outputs: ["${vars.work}/inputs.json", "${vars.work}/corrections.json"]

  - name: ask-questions
    help: "Write the next questions to uncertain.jsonl, which you can answer while the rest runs"
    script:
      - python -m spacy_negnap adapt questions --work "${vars.work}" --gpu-id ${vars.gpu_id}
    deps: ["${vars.work}/inputs.json", "${vars.work}/corrections.json"]
    outputs: ["${vars.work}/uncertain.jsonl"]

  - name: make-pseudo-data
    help: "Sample the notes, and label their nouns by rule"
    script:
      - python -m spacy_negnap adapt pseudo-data --work "${vars.work}" --gpu-id ${vars.gpu_id}
    deps: ["${vars.work}/inputs.json"]
    outputs: ["${vars.work}/pseudo"]

  - name: pretrain
    help: "Negation-aware pre-training: masked words, cues and pseudo labels"
    script:
      - python -m spacy_negnap adapt pretrain --work "${vars.work}" --gpu-id ${vars.gpu_id}
    deps: ["${vars.work}/inputs.json", "${vars.work}/pseudo"]
    outputs: ["${vars.work}/pretrained"]

  - name: search-thresholds
    help: "Find how sure the source must be for its label to be trained on"
    script:
      - python -m spacy_negnap adapt search --work "${vars.work}" --gpu-id ${vars.gpu_id}
    deps: ["${vars.work}/inputs.json", "${vars.work}/pseudo"]
    outputs: ["${vars.work}/search"]

  - name: self-train
    help: "Train the pre-trained encoder and the source's head on the source's labels"
    script:
      - python -m spacy_negnap adapt self-train --work "${vars.work}" --gpu-id ${vars.gpu_id}
    deps:
      - "${vars.work}/inputs.json"
      - "${vars.work}/pseudo"
      - "${vars.work}/pretrained"
      - "${vars.work}/search"
    outputs: ["${vars.work}/self-trained"]

  - name: report
    help: "Choose a stage, learn from your answers, and write the model and report.html"
    script:
      - python -m spacy_negnap adapt report --work "${vars.work}" --gpu-id ${vars.gpu_id}
    deps:
      - "${vars.work}/inputs.json"
      - "${vars.work}/corrections.json"
      - "${vars.work}/pretrained"
      - "${vars.work}/self-trained"
    outputs: ["${vars.work}/model", "${vars.work}/report.html"]

  - name: package-adapted
    help: "Build the adapted model's wheel under packages/"
    script:
      - >-
        python -m spacy_negnap package "${vars.work}/model" --output packages
        --name "${vars.name}" --project-version "${vars.version}"
    deps: ["${vars.work}/model"]
    outputs: ["packages"]

  - name: package
    help: "Build a wheel of vars.model, by default the bundled one, under packages/"
    script:
      - >-
        python -m spacy_negnap package "${vars.model}" --output packages
        --name "${vars.model_name}" --project-version "${vars.version}"

  # Not `spacy project assets`, which carries on after a wrong checksum.
  - name: fetch-corpora
    help: "Get the public corpora of the classifier, and verify their checksums"
    script:
      - >-
        python -m spacy_negnap fetch --from "${vars.data_from}"
        --only negex maccrobat chia aci-bench mtsamples openi

  - name: prepare-examples
    help: "Write the public, generated, written and real examples, and the dev set"
    script:
      - >-
        python -m spacy_negnap corpus prepare --seed ${vars.seed} --workers ${vars.workers}
        --output corpus
    deps:
      - "assets/written"
      - "assets/assertion"
      - "assets/styles"
      - "assets/held-out"
      - "assets/labels"
      - "assets/terms.txt"
    outputs:
      - "corpus/public.jsonl"
      - "corpus/generated.jsonl"
      - "corpus/written.jsonl"
      - "corpus/generated-assertions.jsonl"
      - "corpus/assertions.jsonl"
      - "corpus/styles.jsonl"
      - "corpus/notes.jsonl"
      - "corpus/unlabelled.jsonl"
      - "corpus/dev.jsonl"

  - name: drop-overlap
    help: "Join the examples, and drop and count those that nearly repeat an evaluation row"
    script:
      - >-
        python -m spacy_negnap corpus mix corpus/notes.jsonl
        corpus/assertions.jsonl corpus/generated-assertions.jsonl corpus/generated.jsonl
        corpus/written.jsonl corpus/public.jsonl corpus/styles.jsonl
        --evaluation corpus/dev.jsonl "${vars.evaluation}" --workers ${vars.workers}
        --output corpus/train.jsonl
    deps:
      - "corpus/public.jsonl"
      - "corpus/generated.jsonl"
      - "corpus/written.jsonl"
      - "corpus/generated-assertions.jsonl"
      - "corpus/assertions.jsonl"
      - "corpus/styles.jsonl"
      - "corpus/notes.jsonl"
      - "corpus/dev.jsonl"
    outputs: ["corpus/train.jsonl"]

  - name: train-first-round
    help: "Train on the hardest third of the examples"
    script:
      - >-
        python -m spacy_negnap model train corpus/train.jsonl --candidates 3 --batch-size 48
        --learn-rate 0.00025 --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        --workers ${vars.workers} --output training/classifier/first
    deps: ["corpus/train.jsonl"]
    outputs: ["training/classifier/first"]

  - name: prepare-second-round
    help: "Vary the examples afresh, and add those for the faults that the first round leaves"
    script:
      - >-
        python -m spacy_negnap corpus prepare --seed 1${vars.seed} --workers ${vars.workers}
        --output corpus/second
      - >-
        python -m spacy_negnap corpus mix corpus/second/notes.jsonl corpus/second/assertions.jsonl
        corpus/second/generated-assertions.jsonl corpus/second/generated.jsonl
        corpus/second/written.jsonl corpus/second/public.jsonl corpus/second/styles.jsonl
        corpus/second/mends.jsonl --evaluation corpus/dev.jsonl "${vars.evaluation}"
        --workers ${vars.workers} --output corpus/second/train.jsonl
    deps: ["corpus/train.jsonl", "assets/mends"]
    outputs: ["corpus/second/train.jsonl"]

  - name: train-second-round
    help: "Go on with the examples that the model still gets wrong"
    script:
      - >-
        python -m spacy_negnap model train corpus/second/train.jsonl
        --encoder training/classifier/first/assertion_classifier --epochs 2 --candidates 6
        --batch-size 48 --learn-rate 0.00015 --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        --workers ${vars.workers} --output training/classifier/trained
    deps: ["training/classifier/first", "corpus/second/train.jsonl"]
    outputs: ["training/classifier/trained"]

  - name: calibrate
    help: "Average the two rounds, and calibrate and compress the result"
    script:
      - >-
        python -m spacy_negnap model blend training/classifier/first training/classifier/trained
        --share 0.75 --output training/classifier/blended
      - >-
        python -m spacy_negnap calibrate training/classifier/blended corpus/dev.jsonl --int8
        --output training/classifier/calibrated
    deps: ["training/classifier/first", "training/classifier/trained", "corpus/dev.jsonl"]
    outputs: ["training/classifier/calibrated"]

  - name: distil
    help: "Put a student before it. training/classifier/bundle is in the form that the package ships"
    script:
      - >-
        python -m spacy_negnap corpus mix corpus/unlabelled.jsonl
        --evaluation corpus/dev.jsonl "${vars.evaluation}" --output corpus/real.jsonl
      - >-
        python -m spacy_negnap model distil training/classifier/calibrated
        corpus/second/train.jsonl corpus/real.jsonl --dev corpus/dev.jsonl --tolerance 0.006
        --seed ${vars.seed} --gpu-id ${vars.gpu_id} --workers ${vars.workers}
        --output training/classifier/final --bundle training/classifier/bundle
    deps:
      - "training/classifier/calibrated"
      - "corpus/second/train.jsonl"
      - "corpus/unlabelled.jsonl"
      - "corpus/dev.jsonl"
    outputs: ["training/classifier/final", "training/classifier/bundle"]

  - name: find-doubts
    help: "List the real mentions on which the new model is least steady, to be labelled next"
    script:
      - >-
        python -m spacy_negnap corpus doubts training/classifier/final training/classifier/first
        --seed ${vars.seed} --output corpus/doubts.jsonl
    deps: ["training/classifier/final", "training/classifier/first"]
    outputs: ["corpus/doubts.jsonl"]

  - name: fetch-language-corpora
    help: "Get the corpora that score the other languages, so that no training row repeats them"
    script:
      - python -m spacy_negnap fetch --from "${vars.data_from}" --only e3c nubes ct-ebm-sp

  - name: prepare-languages
    help: "Write rows in all seven languages, and cut the multilingual encoder down for them"
    script:
      - >-
        python -m spacy_negnap corpus prepare --copies 2 --note-copies 2 --pairs 5000
        --seed ${vars.seed} --workers ${vars.workers} --output corpus/languages/first
      - >-
        python -m spacy_negnap corpus languages --seed ${vars.seed}
        --workers ${vars.workers} --output corpus/languages/first
      - >-
        python -m spacy_negnap corpus mix corpus/languages/first/languages.jsonl
        corpus/languages/first/notes.jsonl corpus/languages/first/assertions.jsonl
        corpus/languages/first/generated-assertions.jsonl corpus/languages/first/generated.jsonl
        corpus/languages/first/written.jsonl corpus/languages/first/public.jsonl
        corpus/languages/first/styles.jsonl corpus/languages/first/mends.jsonl
        --evaluation corpus/languages/first/dev.jsonl corpus/languages/first/languages-dev.jsonl
        corpus/languages/first/languages-scored.jsonl "${vars.evaluation}"
        --workers ${vars.workers} --output corpus/languages/first/train.jsonl
      - >-
        python -m spacy_negnap model cut corpus/languages/first/train.jsonl
        --output training/multilingual/cut
    deps: ["assets"]
    outputs: ["corpus/languages/first", "training/multilingual/cut"]

  - name: train-languages-first-round
    help: "Train the multilingual classifier on the hardest third of the examples"
    script:
      - >-
        python -m spacy_negnap model train corpus/languages/first/train.jsonl
        --encoder training/multilingual/cut --candidates 3 --batch-size 48 --learn-rate 0.00025
        --seed ${vars.seed} --gpu-id ${vars.gpu_id} --workers ${vars.workers}
        --output training/multilingual/first
    deps: ["corpus/languages/first", "training/multilingual/cut"]
    outputs: ["training/multilingual/first"]

  - name: prepare-languages-second-round
    help: "Vary the examples afresh, and add those for the faults that the first round leaves"
    script:
      - >-
        python -m spacy_negnap corpus prepare --copies 2 --note-copies 2 --pairs 5000
        --seed 1${vars.seed} --workers ${vars.workers} --output corpus/languages/second
      - >-
        python -m spacy_negnap corpus languages --mends --seed 1${vars.seed}
        --workers ${vars.workers} --output corpus/languages/second
      - >-
        python -m spacy_negnap corpus mix corpus/languages/second/languages.jsonl
        corpus/languages/second/notes.jsonl corpus/languages/second/assertions.jsonl
        corpus/languages/second/generated-assertions.jsonl corpus/languages/second/generated.jsonl
        corpus/languages/second/written.jsonl corpus/languages/second/public.jsonl
        corpus/languages/second/styles.jsonl corpus/languages/second/mends.jsonl
        --evaluation corpus/languages/second/dev.jsonl corpus/languages/second/languages-dev.jsonl
        corpus/languages/second/languages-scored.jsonl "${vars.evaluation}"
        --workers ${vars.workers} --output corpus/languages/second/train.jsonl
    deps: ["assets"]
    outputs: ["corpus/languages/second"]

  - name: train-languages-second-round
    help: "Go on with the examples that the multilingual classifier still gets wrong"
    script:
      - >-
        python -m spacy_negnap model train corpus/languages/second/train.jsonl
        --encoder training/multilingual/first/assertion_classifier --candidates 4 --batch-size 48
        --learn-rate 0.00015 --seed ${vars.seed} --gpu-id ${vars.gpu_id} --workers ${vars.workers}
        --output training/multilingual/second
    deps: ["training/multilingual/first", "corpus/languages/second"]
    outputs: ["training/multilingual/second"]

  - name: train-languages-third-round
    help: "Average the two rounds, and go over negation again, which has the hardest sentences"
    script:
      - >-
        python -m spacy_negnap model blend training/multilingual/first training/multilingual/second
        --share 0.75 --output training/multilingual/two-rounds
      - >-
        python -m spacy_negnap corpus languages --mostly-negation --seed 2${vars.seed}
        --workers ${vars.workers} --output corpus/languages/third
      - >-
        python -m spacy_negnap corpus mix corpus/languages/third/languages.jsonl
        corpus/languages/first/written.jsonl corpus/languages/first/public.jsonl
        corpus/languages/first/generated.jsonl
        --evaluation corpus/languages/first/dev.jsonl corpus/languages/third/languages-dev.jsonl
        corpus/languages/third/languages-scored.jsonl "${vars.evaluation}"
        --workers ${vars.workers} --output corpus/languages/third/train.jsonl
      - >-
        python -m spacy_negnap model train corpus/languages/third/train.jsonl
        --encoder training/multilingual/two-rounds/assertion_classifier --candidates 3
        --batch-size 48 --learn-rate 0.0001 --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        --workers ${vars.workers} --output training/multilingual/third
    deps: ["training/multilingual/first", "training/multilingual/second"]
    outputs: ["training/multilingual/two-rounds", "training/multilingual/third"]

  - name: calibrate-languages
    help: "Average that with the first round, which negates less, and calibrate and compress the result"
    script:
      - >-
        python -m spacy_negnap model blend training/multilingual/first training/multilingual/third
        --share 0.45 --output training/multilingual/blended
      - >-
        python -m spacy_negnap calibrate training/multilingual/blended
        corpus/languages/second/languages-dev.jsonl --int8 --output training/multilingual/calibrated
    deps: ["training/multilingual/first", "training/multilingual/third"]
    outputs: ["training/multilingual/calibrated"]

  - name: distil-languages
    help: "Give it a student. training/multilingual/bundle is in the form that the package ships"
    script:
      - >-
        python -m spacy_negnap corpus mix corpus/languages/second/languages.jsonl
        --evaluation corpus/languages/second/languages-dev.jsonl
        corpus/languages/second/languages-scored.jsonl "${vars.evaluation}"
        --output corpus/languages/for-student.jsonl
      - >-
        python -m spacy_negnap model distil training/multilingual/calibrated
        corpus/languages/for-student.jsonl --dev corpus/languages/second/languages-dev.jsonl
        --least-band 5 --seed ${vars.seed} --gpu-id ${vars.gpu_id} --workers ${vars.workers}
        --output training/multilingual/final --bundle training/multilingual/bundle
    deps: ["training/multilingual/calibrated", "corpus/languages/second"]
    outputs: ["training/multilingual/final", "training/multilingual/bundle"]

  - name: train-chia-source
    help: "Train a weak source, which knows trial criteria and no clinical notes"
    script:
      - python -m spacy_negnap adapt source chia --gpu-id ${vars.gpu_id} --output training/chia
    outputs: ["training/chia"]

  - name: train-maccrobat-source
    help: "Train a source that is strong on case reports, and sure of itself"
    script:
      - >-
        python -m spacy_negnap adapt source maccrobat --gpu-id ${vars.gpu_id}
        --output training/maccrobat
    outputs: ["training/maccrobat"]

  - name: compare-methods
    help: "Adapt each source by each method and seed. A stopped run goes on where it was"
    script:
      - >-
        python -m spacy_negnap adapt compare training/chia --work work/compare-chia
        --cases "${vars.cases}" --tagger "${vars.tagger}" --seeds ${vars.seeds}
        --workers ${vars.workers} --gpu-id ${vars.gpu_id} --output metrics/adaptation.md
      - >-
        python -m spacy_negnap adapt compare training/maccrobat --work work/compare-maccrobat
        --cases "${vars.cases}" --tagger "${vars.tagger}" --seeds ${vars.seeds}
        --workers ${vars.workers} --gpu-id ${vars.gpu_id} --output metrics/adaptation-maccrobat.md
    deps: ["training/chia", "training/maccrobat"]

  - name: fetch-scope-corpora
    help: "Get CD-SCO and the clinical corpora, and verify their checksums"
    script:
      - >-
        python -m spacy_negnap fetch --from "${vars.data_from}"
        --only cdsco aci-bench mtsamples negex maccrobat openi

  - name: train-scope-teachers
    help: "Train two large models on fiction, to be averaged"
    script:
      - >-
        python -m spacy_negnap scope train "${vars.cdsco}-training-09032012.txt" --one-pass
        --written-sem assets/scope/sem --encoder FacebookAI/roberta-base --epochs 4
        --learn-rate 6e-5 --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        --output training/scope-teachers/roberta
      - >-
        python -m spacy_negnap scope train "${vars.cdsco}-training-09032012.txt" --one-pass
        --written-sem assets/scope/sem --encoder answerdotai/ModernBERT-base --epochs 3
        --learn-rate 1e-4 --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        --output training/scope-teachers/modernbert
    deps: ["assets/scope/sem"]
    outputs: ["training/scope-teachers"]

  - name: label-scopes
    help: "Let the teachers label written prose, and sentences into which a cue has been put"
    script:
      - >-
        python -m spacy_negnap scope label "${vars.cdsco}-training-09032012.txt"
        --teacher training/scope-teachers/roberta training/scope-teachers/modernbert
        --variants 4000 --prose assets/scope/prose --apart-from "${vars.cdsco}-dev-09032012.txt"
        "${vars.cdsco}-test-cardboard-GOLD.txt" "${vars.cdsco}-test-circle-GOLD.txt"
        --gpu-id ${vars.gpu_id} --output corpus/scope-silver.txt
    deps: ["training/scope-teachers", "assets/scope/prose"]
    outputs: ["corpus/scope-silver.txt"]

  - name: train-scope
    help: "Train the small model on both conventions: on fiction, and on labelled real sentences"
    script:
      - >-
        python -m spacy_negnap scope train "${vars.cdsco}-training-09032012.txt" --one-pass
        --written-sem assets/scope/sem --written assets/scope --labels assets/labels/scopes.tsv
        --silver corpus/scope-silver.txt --no-dropout --epochs 2 --int8 --seed ${vars.seed}
        --gpu-id ${vars.gpu_id} --output training/scope/first
    deps: ["assets/scope", "assets/labels/scopes.tsv", "corpus/scope-silver.txt"]
    outputs: ["training/scope/first"]

  - name: label-note-scopes
    help: "Let it label notes and the classifier's examples, in agreement with the classifier"
    script:
      - >-
        python -m spacy_negnap scope label --teacher training/scope/first --data data
        --assets assets --examples 8000 --note-sentences 3000 --evaluation "${vars.evaluation}"
        --seed ${vars.seed} --gpu-id ${vars.gpu_id} --output corpus/scope-notes.jsonl
    deps: ["training/scope/first", "assets/written", "assets/assertion", "assets/labels"]
    outputs: ["corpus/scope-notes.jsonl"]

  - name: train-note-scopes
    help: "Train it further, on those too"
    script:
      - >-
        python -m spacy_negnap scope train "${vars.cdsco}-training-09032012.txt"
        --source training/scope/first --written-sem assets/scope/sem --written assets/scope
        --labels assets/labels/scopes.tsv --silver corpus/scope-silver.txt corpus/scope-notes.jsonl
        --gold-repeats 1 --no-dropout --epochs 1 --learn-rate 2e-4 --int8 --seed ${vars.seed}
        --gpu-id ${vars.gpu_id} --output training/scope/second
    deps: ["training/scope/first", "corpus/scope-notes.jsonl"]
    outputs: ["training/scope/second"]

  - name: finish-scopes
    help: "Train it gently without the teachers' labels, to undo some of their mistakes"
    script:
      - >-
        python -m spacy_negnap scope train "${vars.cdsco}-training-09032012.txt"
        --source training/scope/second --written-sem assets/scope/sem
        --written assets/scope assets/scope-mends --labels assets/labels/scopes.tsv --epochs 1
        --learn-rate 6e-5 --int8 --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        --output training/scope/third
    deps: ["training/scope/second", "assets/scope-mends"]
    outputs: ["training/scope/third"]

  - name: distil-scopes
    help: "Give it a student. training/scope/bundle is in the form that the package ships"
    script:
      - >-
        python -m spacy_negnap scope distil training/scope/third --assets assets
        --texts corpus/scope-notes.jsonl
        --evaluation "${vars.evaluation}" --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        --output training/scope/final --bundle training/scope/bundle
      - >-
        python -m spacy_negnap scope evaluate "${vars.cdsco}-dev-09032012.txt"
        --model training/scope/final --gpu-id ${vars.gpu_id}
      - >-
        python -m spacy_negnap scope clinical data --labels assets/labels/scopes-dev.tsv
        --model training/scope/final --gpu-id ${vars.gpu_id}
    deps: ["training/scope/third", "corpus/scope-notes.jsonl"]
    outputs: ["training/scope/final", "training/scope/bundle"]

  - name: fetch-bioscope
    help: "Get BioScope, which is free for research and paid for business use"
    script:
      - python -m spacy_negnap fetch --from "${vars.data_from}" --only bioscope

  - name: train-bioscope
    help: "Train and test a model for given cues on the BioScope abstracts. Its terms rule out bundling the model"
    script:
      - python -m spacy_negnap scope convert data/bioscope/abstracts.xml --output corpus/bioscope
      - >-
        python -m spacy_negnap scope train corpus/bioscope/train.txt --no-cues --epochs 5
        --seed ${vars.seed} --gpu-id ${vars.gpu_id} --output training/bioscope
      - >-
        python -m spacy_negnap scope evaluate corpus/bioscope/test.txt --model training/bioscope
        --gold-cues --gpu-id ${vars.gpu_id} --output metrics/bioscope.json
    outputs: ["training/bioscope", "metrics/bioscope.json"]

  - name: run-scope-study
    help: "Ghai's study of filtered against unfiltered data. A stopped run goes on where it was"
    script:
      - >-
        python -m spacy_negnap scope study --train "${vars.cdsco}-training-09032012.txt"
        --dev "${vars.cdsco}-dev-09032012.txt"
        --test "${vars.cdsco}-test-cardboard-GOLD.txt" "${vars.cdsco}-test-circle-GOLD.txt"
        --vectors "${vars.vectors}" --seeds ${vars.study_seeds} --features ${vars.study_features}
        --dropout ${vars.study_dropout} --workers ${vars.workers} --gpu-id ${vars.gpu_id}
        --output metrics/scope-study
