"""Teach a classifier a site's own labels: `negnap adapt` and `negnap teach`.

These words are used throughout:

- The *source* is the model that teaching starts from.
- An *answer* is the labels that the user gave to one mention.
- A *correction* is an answer that contradicts the source.
- A *wording* is a phrase before or after a mention, or the mention's own words.
- The *pool* is the mentions that the source has read. Each is known by its index there.
- To *replay* mentions is to mix them into training, so that the network does not forget them.

Suppose that a user calls "wheeze" historical in "The wheeze has resolved". That correction goes
this way:

1. `inputs.record_inputs` has `answers` merge the user's file into the working folder's
   answers.jsonl. A click on the page of `negnap teach` is saved to the same file, as
   `teach/__init__.py` describes.
2. `steps.run_through` runs each step whose inputs have changed. Every step is given a `Workspace`,
   which holds the source, the settings and the answers. `work_files` lists what the steps write.
3. `asking.write_questions` gives the answers to a `QuickLearner`, which trains no network. It finds
   that corrections share the wording "… resolved" (`corrected_wordings`), and shifts the source's
   log-odds for similar mentions of the `pool` (`similarity`, `gaussian_process`). `questions` then
   chooses the mentions whose answers would teach the most.
4. `corrections.learn_from_answers` adds made-up sentences with that wording to the pool
   (`augmentation`), and has a `Trainer` tune a copy of the source. `targets` says what the network
   should give for each mention, `training_samples` draws the mentions, and `tuning` runs the loop.
   `student` then teaches the same labels to the small network that keeps labelling fast.
5. `report.write_results` groups the labels that changed (`changes`), lists the answers that were
   not learned (`contradictions`) and advises whether to install (`install_verdict`). It writes
   report.html, and saves the pipeline.
6. `packaging.build_wheel` makes a wheel of that pipeline.

The steps in `unlabelled` run between 3 and 4, and adapt the source to the notes with no labels.
They are skipped when the source is the bundled model and there are answers.

Nothing up to the questions imports PyTorch, so an install that cannot train can still ask.
"""
